# shellcheck shell=bash
[ "$(tail -n 3 density.mtx | xargs)" = "1028 1026 1024" ]
[ "$(tail -n 5 change.mtx | xargs)" = "0 0 0 0 0" ]
trine call density.hpf density --src density.f90 --arg salt=35 --arg temp=10 | grep -w 1026
