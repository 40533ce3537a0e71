package build

import "strings"

// statements splits Fortran into statements without comments or blanks, which
// fixed form ignores anyway. Preprocessor lines are statements of their own.
func statements(text string, form language) []string {
	var s splitter
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "#"):
			s.done = append(s.done, strings.Join(strings.Fields(line), ""))
		case form == fixedForm:
			s.fixedLine(line)
		default:
			s.freeLine(line)
		}
	}
	s.end()
	return s.done
}

type splitter struct {
	done    []string
	current []byte
	quote   byte // that opened the string being read
}

func (s *splitter) fixedLine(line string) {
	const markColumn, lastColumn = 6, 72
	if len(line) > 2 && strings.Contains("cC*!", line[:1]) && line[1] == '$' && line[2] == ' ' {
		line = "  " + line[2:] // compiled under OpenMP
	}
	if label, rest, ok := strings.Cut(line, "\t"); ok && len(label) < markColumn && strings.Trim(label, " 0123456789") == "" {
		if rest == "" || rest[0] < '1' || rest[0] > '9' {
			rest = " " + rest
		}
		line = strings.Repeat(" ", markColumn-1) + rest
	}
	line = line[:min(len(line), lastColumn)]
	if len(line) < markColumn || strings.Contains("cC*", line[:1]) {
		return
	}
	continued := line[markColumn-1] != ' ' && line[markColumn-1] != '0'
	if text := strings.TrimSpace(line); text == "" || text[0] == '!' && !strings.HasPrefix(line, "     !") {
		return
	}
	if !continued {
		s.end()
	}
	s.add(line[markColumn:])
}

func (s *splitter) freeLine(line string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "!$ ")
	if line == "" || line[0] == '!' {
		return
	}
	s.add(strings.TrimPrefix(line, "&"))
	if n := len(s.current); n > 0 && s.current[n-1] == '&' {
		s.current = s.current[:n-1]
	} else {
		s.end()
	}
}

func (s *splitter) add(text string) {
	for _, c := range []byte(text) {
		switch {
		case s.quote != 0:
			if c == s.quote {
				s.quote = 0
			}
		case c == '\'' || c == '"':
			s.quote = c
		case c == '!':
			return
		case c == ';':
			s.end()
			continue
		case c == ' ' || c == '\t':
			continue
		}
		s.current = append(s.current, c)
	}
}

func (s *splitter) end() {
	if len(s.current) > 0 {
		s.done = append(s.done, string(s.current))
	}
	s.current, s.quote = s.current[:0], 0
}
