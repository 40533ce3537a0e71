go run . | grep -F '[2 4] <nil>'
