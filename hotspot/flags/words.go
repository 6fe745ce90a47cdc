package flags

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// largestFile stops a wrong path, such as a device's, from filling memory.
const largestFile = 16 << 20

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), largestFile+1))
	if len(text) > largestFile {
		err = errors.New("it is larger than 16 MB")
	}
	return string(text), errors.Join(err, f.Close())
}

// unlessMissing gives the reason that HotSpot's message leaves out, where it is
// not the obvious one.
func unlessMissing(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return ": " + err.Error()
}

// A syntax is a way of writing words. All of them separate words by white space,
// and quote any part of one with ' or ". No shell splitter fits: a backslash
// outside quotes, as in a Windows path, is an ordinary character.
type syntax struct {
	comments bool // from a # that starts a word to the end of the line
	// escapes applies inside quotes: a backslash escapes a character or joins two
	// lines, and otherwise the end of the line ends the word.
	escapes bool
}

var (
	variableSyntax     = syntax{}
	optionsFileSyntax  = syntax{comments: true}
	argumentFileSyntax = syntax{comments: true, escapes: true}
)

const (
	whiteSpace = " \t\n\r\f\v"
	lineEnds   = "\n\r"
)

// split cuts text into words, and reports whether its last quote was closed.
func split(text string, syn syntax) (words []string, closed bool) {
	closed = true
	for {
		text = strings.TrimLeft(text, whiteSpace)
		switch {
		case text == "":
			return words, closed
		case syn.comments && text[0] == '#':
			text = strings.TrimLeftFunc(text, func(r rune) bool { return !strings.ContainsRune(lineEnds, r) })
		default:
			var word string
			word, text, closed = cutWord(text, syn)
			words = append(words, word)
		}
	}
}

func cutWord(text string, syn syntax) (word, rest string, closed bool) {
	var b strings.Builder
	var quote byte
	for text != "" {
		c := text[0]
		text = text[1:]
		switch {
		case quote == 0 && isOneOf(c, whiteSpace), syn.escapes && isOneOf(c, lineEnds):
			return b.String(), text, quote == 0
		case quote == 0 && isOneOf(c, `"'`):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0 && c == '\\' && syn.escapes && text != "":
			var escaped string
			escaped, text = cutEscape(text)
			b.WriteString(escaped)
		default:
			b.WriteByte(c)
		}
	}
	return b.String(), "", quote == 0
}

// cutEscape reads what follows a backslash.
func cutEscape(text string) (escaped, rest string) {
	if isOneOf(text[0], lineEnds) {
		return "", strings.TrimLeft(text, whiteSpace)
	}
	if i := strings.IndexByte("nrtf", text[0]); i >= 0 {
		return "\n\r\t\f"[i : i+1], text[1:]
	}
	return text[:1], text[1:]
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
