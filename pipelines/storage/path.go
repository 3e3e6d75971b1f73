package storage

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const cloudScheme = "gs"

var schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://`)

// scheme returns the scheme of a URL, and "" for a local path.
func scheme(name string) string {
	if !strings.Contains(name, "://") {
		return ""
	}
	if found := schemePattern.FindStringSubmatch(name); found != nil {
		return found[1]
	}
	return ""
}

// IsLocal reports whether name is a path on this machine rather than a URL.
func IsLocal(name string) bool { return scheme(name) == "" }

// Join returns the path of names below dir.
func Join(dir string, names ...string) string {
	if IsLocal(dir) {
		return filepath.Join(dir, filepath.Join(names...))
	}
	return strings.TrimSuffix(strings.TrimSuffix(dir, "/")+"/"+path.Join(names...), "/")
}

// Split cuts name into its folder and its last element.
func Split(name string) (dir, base string) {
	if IsLocal(name) {
		return filepath.Dir(name), filepath.Base(name)
	}
	dir, base = path.Split(name)
	return strings.TrimSuffix(dir, "/"), base
}

// Abs returns a path that means the same in any working directory. URLs stay as they are.
func Abs(name string) string {
	if !IsLocal(name) {
		return name
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return name // There is no working directory, which any use of the path will report.
	}
	return absolute
}

// Contains reports whether name is dir or lies below it, after following
// symbolic links. Neither has to exist.
func Contains(dir, name string) bool { return Within(dir)(name) }

// Within returns [Contains] for one dir and many names. It follows the links of each of their folders once.
func Within(dir string) func(name string) bool {
	folders := map[string]string{}
	asFolder := func(p string) string {
		if IsLocal(p) {
			folder, base := filepath.Split(Abs(p))
			if folders[folder] == "" {
				folders[folder] = resolve(filepath.Clean(folder))
			}
			if p = filepath.Join(folders[folder], base); isLink(p) {
				p = resolve(p)
			}
			p = filepath.ToSlash(p)
		}
		return strings.TrimSuffix(p, "/") + "/"
	}
	prefix := asFolder(dir)
	return func(name string) bool { return strings.HasPrefix(asFolder(name), prefix) }
}

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}

// TempName returns a new path in dir, with a name that [Match] leaves out.
func TempName(dir string) string {
	return Join(dir, ".simjoin-"+rand.Text()+".tmp")
}

// IsTemp reports whether a name without a folder is one that [TempName] gives.
func IsTemp(name string) bool {
	matched, _ := path.Match(".simjoin-*.tmp", name) // the pattern is valid
	return matched
}

// resolve follows the symbolic links of a local path, even to a file that does not exist yet.
func resolve(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	dir := filepath.Dir(name)
	if !errors.Is(err, fs.ErrNotExist) || dir == name {
		return name // Such as a loop of links, which any use of the path will report.
	}
	dir = resolve(dir)
	target, err := os.Readlink(name)
	if err != nil {
		return filepath.Join(dir, filepath.Base(name))
	}
	if !filepath.IsAbs(target) {
		target = dir + string(filepath.Separator) + target // Join would cancel "link/..".
	}
	return resolve(target)
}
