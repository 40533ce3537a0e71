trine run -n 3 . | grep -x 123
