tail -n 6 d.mtx | xargs | grep -x '3 5 7 9 11 13'
