package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// EncodeJSON writes value indented, with < and > left readable.
func EncodeJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// DecodeJSON fills value from the text of the file at path. Its errors name the line.
func DecodeJSON[T any](path string, text []byte, value *T) error {
	err := json.Unmarshal(text, value)
	line := func(offset int64) int { return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n")) }
	if err != nil && bytes.IndexByte(text[:min(len(text), 2)], 0) >= 0 {
		return fmt.Errorf("%s: line 1: it looks like UTF-16 with no byte order mark: save it as UTF-8", path)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: line %d: not valid JSON: %w", path, line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: line %d: a JSON %s does not belong at %q", path, line(mismatch.Offset), mismatch.Value, "."+mismatch.Field)
	}
	if date, ok := errors.AsType[*time.ParseError](err); ok {
		at := int64(bytes.Index(text, []byte(date.Value)))
		return fmt.Errorf("%s: line %d: %q is not a time such as 2026-03-15T09:30:00Z", path, line(at), date.Value)
	}
	if err != nil {
		// A value that refuses its text quotes it first.
		if quoted, bad := strconv.QuotedPrefix(err.Error()); bad == nil && bytes.Contains(text, []byte(quoted)) {
			return fmt.Errorf("%s: line %d: %w", path, line(int64(bytes.Index(text, []byte(quoted)))+1), err)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// CheckVersion refuses a stored file whose schema_version is missing or newer than
// this program knows. It comes before decoding, since a newer file may have any shape.
func CheckVersion(path string, text []byte, kind string, newest int) error {
	var header struct {
		Version int `json:"schema_version"`
	}
	switch err := DecodeJSON(path, text, &header); {
	case err != nil:
		return err
	case header.Version < 1:
		return fmt.Errorf("%s is not a replcheck %s: it has no schema_version", path, kind)
	case header.Version > newest:
		return fmt.Errorf("%s has %s format %d, and this replcheck reads up to %d: upgrade replcheck", path, kind, header.Version, newest)
	}
	return nil
}
