package fsource

import "slices"

// simplify makes C++ read like C: a qualified name becomes its last part, which also takes in any template arguments.
func simplify(tokens []token) (simple []token) {
	for i := 0; i < len(tokens); i++ {
		t, last := tokens[i], len(simple)-1
		afterName := last >= 0 && simple[last].isName() && !slices.Contains(beforeNames, simple[last].text)
		switch {
		case t.text == "<" && afterName && simple[last].text != "operator":
			if end := closingAngle(tokens, i, simple[last].text == "template"); end > 0 {
				simple[last].inner, i = slices.Concat(simple[last].inner, tokens[i+1:end]), end
				continue
			}
		case t.text == "::" && i+1 < len(tokens):
			i++
			if t = tokens[i]; afterName {
				t.qualifier, t.inner, simple = simple[last].qualifier+simple[last].text+"::", simple[last].inner, simple[:last]
			}
		}
		simple = append(simple, t)
	}
	return simple
}

// beforeNames are the words that may stand before "::name" without qualifying it.
var beforeNames = append([]string{"using", "new", "delete", "throw", "const", "void", "int", "double", "float", "bool"}, statementKeywords...)

// mostTemplateTokens keeps a long run of comparisons from taking quadratic time.
const mostTemplateTokens = 500

// closingAngle returns the end of the template arguments or parameters that start at i, or 0 if the sign is an operator.
func closingAngle(tokens []token, i int, areParameters bool) int {
	for at, depth := i, 0; at < min(len(tokens), i+mostTemplateTokens); at++ {
		switch t := tokens[at]; t.text {
		case "<":
			if depth++; at > i && tokens[at-1].text == "<" {
				return 0
			}
		case ">":
			if depth--; depth == 0 {
				return at
			}
		case "(", "[":
			at = closing(tokens, at)
		case ";", "{", "}", ")", "]", "?", "|":
			return 0
		case "=":
			if !areParameters {
				return 0
			}
		case "&":
			if tokens[at-1].text == "&" && at+1 < len(tokens) && tokens[at+1].text != ">" && tokens[at+1].text != "," {
				return 0
			}
		}
	}
	return 0
}
