package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A Workspace makes inputs and programs, and keeps them in a folder outside the repository.
type Workspace struct {
	dir, data, repository string
	given                 map[string]string
	built                 map[string]Program
}

func newWorkspace(dir, data string, given map[string]string) (*Workspace, error) {
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(cache, "simjoin-bench")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the repository: %w", err)
	}
	return &Workspace{dir, data, filepath.Dir(string(gomod)), given, map[string]Program{}}, nil
}

// Cached returns the path of a file or folder in the workspace. If there is none yet, create makes it at a
// temporary path. The name is the only key, so it must change when the content does.
func (w *Workspace) Cached(name string, create func(path string) error) (string, error) {
	path := filepath.Join(w.dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Println("making", name)
	partial := path + ".partial"
	if err := makeRoom(partial); err != nil {
		return "", err
	}
	if err := create(partial); err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	return path, os.Rename(partial, path)
}

// Input returns the path of a cached input file, which [writeFile] makes.
func (w *Workspace) Input(name string, write func(io.Writer) error) (string, error) {
	return w.Cached(filepath.Join("inputs", name), func(path string) error { return writeFile(path, write) })
}

// writeFile gives write a buffered writer, which remembers its errors.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}

// Data returns the path of a public data set. A .tar.gz is unpacked into a folder, and a .gz into a file.
func (w *Workspace) Data(name string) (string, error) {
	source := filepath.Join(w.data, name)
	if _, err := os.Stat(source); err != nil || w.data == "" {
		return "", fmt.Errorf("%w: needs %s under -data", errMissing, name)
	}
	if folder, ok := strings.CutSuffix(name, ".tar.gz"); ok {
		return w.Cached(filepath.Join("inputs", folder), func(path string) error {
			if err := os.Mkdir(path, 0o777); err != nil {
				return err
			}
			return run(nil, "tar", "-xzf", source, "-C", path, "--strip-components=1")
		})
	}
	if file, ok := strings.CutSuffix(name, ".gz"); ok {
		return w.Input(file, func(out io.Writer) error {
			gunzip := exec.Command("gzip", "-dc", source)
			gunzip.Stdout, gunzip.Stderr = out, os.Stderr
			return gunzip.Run()
		})
	}
	return source, nil
}

// Path returns what the user gave as -path name=...
func (w *Workspace) Path(name string) (string, error) {
	if path, ok := w.given[name]; ok {
		return filepath.Abs(path)
	}
	return "", fmt.Errorf("%w: needs -path %s=PATH", errMissing, name)
}

// Given is the program that the user gave as -path name=...
func (w *Workspace) Given(name string) Program {
	return func() ([]string, error) {
		path, err := w.Path(name)
		return []string{path}, err
	}
}

// Ours is one of our commands, built from the working tree.
func (w *Workspace) Ours(command string) Program { return w.Built("./cmd/" + command) }

// Built is the program in a folder of the working tree.
func (w *Workspace) Built(folder string) Program {
	if w.built[folder] == nil {
		w.built[folder] = sync.OnceValues(func() ([]string, error) {
			path := filepath.Join(w.dir, "bin", filepath.Base(folder))
			return []string{path}, run(nil, "go", "build", "-C", w.repository, "-o", path, folder)
		})
	}
	return w.built[folder]
}

// Python is a driver in peers/. Each list of pinned requirements has a virtual environment of its own.
func (w *Workspace) Python(driver string, requirements ...string) Program {
	return func() ([]string, error) {
		venv, err := w.Cached(filepath.Join("venvs", digest(requirements)), func(path string) error {
			if err := run(nil, "python3", "-m", "venv", path); err != nil {
				return err
			}
			// A cached wheel may have been compiled without these flags.
			native := []string{"CFLAGS=-O3 -march=native", "CXXFLAGS=-O3 -march=native", nativeRust}
			pip := []string{"-m", "pip", "install", "--no-cache-dir"}
			return run(native, filepath.Join(path, "bin", "python"), append(pip, requirements...)...)
		})
		return []string{filepath.Join(venv, "bin", "python"), "-B", filepath.Join(w.repository, "bench", "peers", driver)}, err
	}
}

// Cargo is a binary of a crate, compiled for this processor.
func (w *Workspace) Cargo(crate, version, binary string) Program {
	return func() ([]string, error) {
		root, err := w.Cached(filepath.Join("crates", crate+"-"+version), func(path string) error {
			return run([]string{nativeRust}, "cargo", "install", "--locked", "--root", path, "--version", version, crate)
		})
		return []string{filepath.Join(root, "bin", binary)}, err
	}
}

const nativeRust = "RUSTFLAGS=-C target-cpu=native"

// run runs a set-up command, and shows its output only if it fails.
func run(env []string, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// makeRoom leaves nothing at path, and creates the folder above it.
func makeRoom(path string) error {
	return errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o777))
}

// digest turns lists of words into a short file name.
func digest(words ...[]string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", words)))
}
