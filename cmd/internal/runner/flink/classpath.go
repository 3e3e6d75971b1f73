package flink

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// recipe holds all that the class path is made from.
//
//go:embed jars.txt java
var recipe embed.FS

var javaSources = []string{"java/JobServer.java", "java/ServerFactory.java", "java/BeamFnDataInboundObserver.java"}

const (
	// ownJar holds our classes. A cluster is sent jars, but not folders.
	ownJar = "simjoin.jar"

	copyGoal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"

	pomFormat = `<project xmlns="http://maven.apache.org/POM/4.0.0">
<modelVersion>4.0.0</modelVersion><groupId>simjoin</groupId><artifactId>job-server</artifactId><version>1</version>
<build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version>
<configuration><outputDirectory>lib</outputDirectory><artifactItems>
%s</artifactItems></configuration></plugin></plugins></build></project>
`
	itemFormat = "<artifactItem><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></artifactItem>\n"
)

type jar struct{ group, artifact, version, sha256 string }

func (j jar) file() string { return j.artifact + "-" + j.version + ".jar" }

// embedded returns a file of the recipe, which the compiler has seen to exist.
func embedded(name string) []byte {
	data, _ := recipe.ReadFile(name)
	return data
}

func pinnedJars() []jar {
	var jars []jar
	for line := range strings.Lines(string(embedded("jars.txt"))) {
		if !strings.HasPrefix(line, "#") {
			f := strings.Fields(strings.ReplaceAll(line, ":", " "))
			jars = append(jars, jar{f[0], f[1], f[2], f[3]})
		}
	}
	return jars
}

// classPath puts our classes in dir before jars, since two of them replace Beam's.
func classPath(dir, jars string) string {
	return filepath.Join(dir, ownJar) + string(os.PathListSeparator) + jars
}

// cachedClassPath returns the job server's class path in the user's cache, which it fills on first use.
func cachedClassPath(ctx context.Context, log io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place for Flink's jars: %w", err)
	}
	version := sha256.New()
	for _, name := range append(javaSources, "jars.txt") {
		version.Write(embedded(name))
	}
	dir := filepath.Join(cache, "simjoin", fmt.Sprintf("flink-%.6x", version.Sum(nil)))
	if _, err := os.Stat(dir); err != nil {
		if err := install(ctx, dir, log); err != nil {
			return "", err
		}
	}
	return classPath(dir, filepath.Join(dir, "lib", "*")), nil
}

// install makes dir appear whole and checked, or not at all.
func install(ctx context.Context, dir string, log io.Writer) error {
	if _, err := exec.LookPath("mvn"); err != nil {
		return SetupError("--runner=flink fetches its jars once with Maven, and mvn is not on PATH: install Maven, or pass --flink_job_server_jar")
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()

	fmt.Fprintf(os.Stderr, "fetching Flink (110 MB, once) into %s\n", dir)
	if err := fetch(ctx, draft, pinnedJars(), log); err != nil {
		return err
	}
	if err := compile(ctx, draft, filepath.Join(draft, "lib", "*"), log); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); err != nil && !os.IsExist(err) { // Another command may have been quicker.
		return err
	}
	return nil
}

// fetch has Maven copy jars to dir/lib, and checks them.
func fetch(ctx context.Context, dir string, jars []jar, log io.Writer) error {
	var items []byte
	for _, j := range jars {
		items = fmt.Appendf(items, itemFormat, j.group, j.artifact, j.version)
	}
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), fmt.Appendf(nil, pomFormat, items), 0o600); err != nil {
		return err
	}
	if err := runIn(ctx, dir, log, "mvn", "--batch-mode", copyGoal); err != nil {
		return fmt.Errorf("cannot fetch Flink's jars: %w", err)
	}
	for _, j := range jars {
		data, err := os.ReadFile(filepath.Join(dir, "lib", j.file()))
		if err != nil {
			return err
		}
		if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != j.sha256 {
			return SetupError(fmt.Sprintf("%s from Maven has SHA-256 %x, not the pinned %s", j.file(), sum, j.sha256))
		}
	}
	return nil
}

// compile builds our Java sources against jars into ownJar in dir.
func compile(ctx context.Context, dir, jars string, log io.Writer) error {
	if _, err := exec.LookPath("javac"); err != nil {
		return SetupError("--runner=flink needs a JDK, not only a Java runtime, and javac is not on PATH")
	}
	if err := os.CopyFS(dir, recipe); err != nil {
		return err
	}
	args := append([]string{"--release", "11", "-proc:none", "-cp", jars, "-d", "classes"}, javaSources...)
	if err := runIn(ctx, dir, log, "javac", args...); err != nil {
		return fmt.Errorf("cannot build the job server's launcher, which needs Java 11 or later and the jars of Beam 2.77: %w", err)
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := errors.Join(archive.AddFS(os.DirFS(filepath.Join(dir, "classes"))), archive.Close()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ownJar), packed.Bytes(), 0o600)
}

func runIn(ctx context.Context, dir string, log io.Writer, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
