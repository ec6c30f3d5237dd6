package words

import (
	"strings"
	"unicode"
)

// NaturalKey respells a path's words and numbers so that they sort as a string. Numbers sort by value
// and after words, so 2 comes before 10, and 1_init before 1.1_fix.
func NaturalKey(path string) string {
	key := make([]byte, 0, 2*len(path))
	for path != "" {
		digits := len(path) - len(strings.TrimLeftFunc(path, unicode.IsDigit))
		letters := len(path) - len(strings.TrimLeftFunc(path, unicode.IsLetter))
		switch {
		case digits > 0:
			number := strings.TrimLeft(path[:digits], "0")
			key = append(append(key, 0, 'n', byte(len(number))), number...)
		case letters > 0:
			key = append(append(key, 0, 'l'), path[:letters]...)
		case path[0] == '/':
			key = append(key, 0, '/')
		}
		path = path[max(digits, letters, 1):]
	}
	return string(key)
}
