package repo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"replcheck/internal/source"
)

// MaxFileSize is the largest file that is read.
const MaxFileSize = 128 << 20

var errTooLarge = fmt.Errorf("the file is larger than the limit of %d MB; if it only holds data, leave it out with --exclude", MaxFileSize>>20)

// codePages are the Windows code pages that have no name of the form cp1252.
var codePages = map[string]string{
	"65001": "utf-8", "1200": "utf-16le", "1201": "utf-16be",
	"874": "windows-874", "932": "shift_jis", "936": "gbk", "949": "euc-kr", "950": "big5",
}

// encodingNamed takes a name, or a code page number as sqlcmd's -f does.
func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	number := strings.TrimPrefix(strings.ToLower(name), "cp")
	for _, candidate := range []string{name, "cp" + number, codePages[number]} {
		for _, lookUp := range []func(string) (encoding.Encoding, error){htmlindex.Get, ianaindex.IANA.Encoding} {
			if found, _ := lookUp(candidate); found == unicode.UTF8 {
				return encoding.Nop, nil // undecodable bytes stay, for the parser to judge
			} else if found != nil && found != encoding.Replacement {
				return found, nil
			}
		}
	}
	return nil, fmt.Errorf("unknown --encoding %q: use a name such as windows-1252, shift_jis or utf-16le, or a code page number", name)
}

type reader struct {
	*listing
	encoding encoding.Encoding
	stdin    func() ([]byte, error)
	// byFoldedPath lets a :r written on Windows find its file in any letter case.
	byFoldedPath map[string]*file
}

func newReader(found *listing, decoding encoding.Encoding, stdin io.Reader) *reader {
	r := &reader{listing: found, encoding: decoding, byFoldedPath: map[string]*file{}}
	r.stdin = sync.OnceValues(func() ([]byte, error) {
		if stdin == nil {
			return nil, nil
		}
		return io.ReadAll(io.LimitReader(stdin, MaxFileSize+1))
	})
	for _, f := range found.files {
		r.byFoldedPath[strings.ToLower(f.path)] = f
	}
	return r
}

func (r *reader) read(f *file) (source.Text, error) {
	data, err := r.bytes(f)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot be read: %w", pathError.Err)
	}
	if err != nil {
		return source.Text{}, err
	}
	if len(data) > MaxFileSize {
		return source.Text{}, errTooLarge
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(r.encoding.NewDecoder()), data); err != nil {
		return source.Text{}, fmt.Errorf("cannot be decoded: %w; name its code page with --encoding", err)
	}
	return source.NewText(f.name, string(data)), nil
}

func (r *reader) bytes(f *file) ([]byte, error) {
	switch {
	case f.failure != nil:
		return nil, f.failure
	case f.path == "":
		return r.stdin()
	}
	info, err := os.Stat(f.path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeNamedPipe != 0 && f.named: // the shell's <(command)
		return readPipe(f.path)
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() > MaxFileSize:
		return nil, errTooLarge
	}
	return os.ReadFile(f.path)
}

func readPipe(path string) ([]byte, error) {
	pipe, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	return io.ReadAll(io.LimitReader(pipe, MaxFileSize+1))
}

// includer follows :r. SSDT looks beside the including file, and sqlcmd in the folder
// where it was started, which is taken to be the first script's, the project's or this one.
func (r *reader) includer(root *file) func(from, path string) (source.Text, error) {
	return func(from, path string) (source.Text, error) {
		path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
		folders := []string{filepath.Dir(r.absolute(from)), filepath.Dir(r.absolute(root.name))}
		if root.project != nil {
			folders = append(folders, root.project.folder)
		}
		for _, folder := range append(folders, r.workingDir) {
			candidate := filepath.Join(folder, path)
			if filepath.IsAbs(path) {
				candidate = filepath.Clean(path)
			}
			listed := r.byFoldedPath[strings.ToLower(candidate)]
			if _, err := os.Lstat(candidate); err == nil && (listed == nil || listed.path != candidate) {
				return r.read(&file{name: r.nameOf(candidate, root.name), path: candidate})
			}
			if listed != nil {
				return r.read(listed)
			}
		}
		return source.Text{}, errors.New("there is no such file")
	}
}
