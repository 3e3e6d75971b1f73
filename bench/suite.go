package main

import "errors"

// A Suite holds the cases of one command. Its file calls register from init.
type Suite struct {
	Name    string
	Columns []string // headings of the cells that its Check returns
	Cases   []Case
	// Grid gives each case one row and each tool a column, for a suite whose tools have no cells of their own to show.
	Grid bool
}

// A Case is one input at one threshold.
type Case struct {
	Name  string
	Large bool // left out by -quick
	// SelfTimed says that the tools report their own times, so the ratio of whole processes means nothing.
	SelfTimed bool
	// Prepare makes the input and says who runs on it.
	Prepare func(w *Workspace) (Contest, error)
}

// A Contest lists the tools that do the same job.
type Contest struct {
	Ours     Tool
	Variants []Tool // run with -variants
	Ways     []Tool // other ways to use our command; always run
	Peers    []Tool
	Check    Check
}

// A Check judges the answer of a tool, ours included, and returns the suite's own cells. An error fails the case.
// The answers are the paths that stood for [Output].
type Check func(tool Tool, answer, ourAnswer string) (cells []string, err error)

// Output stands, anywhere in a tool's arguments, for the file or folder that the tool must create.
const Output = "{output}"

// A Tool is a command line to time.
type Tool struct {
	Name    string // unique within its case
	Program Program
	Args    []string
	Env     []string // NAME=value, added to the environment
	// Every, above 1, says that the tool does one in so many units of its work and that its time is extrapolated.
	// It must print what that part took, as sampled in peers/common.py does.
	Every int

	forced bool
}

// A Program builds or installs something, and returns the start of its command line.
// It is called only if the tool is about to run.
type Program func() ([]string, error)

// Forced returns the variant of our command that uses the given algorithm. It may be refused, and it is stopped
// once it is far behind.
func (t Tool) Forced(algorithm string) Tool {
	t.Name += ", " + algorithm
	t.Args = append([]string{"--algorithm", algorithm}, t.Args...)
	t.forced = true
	return t
}

// Capped returns the variant of our command whose kernels go no higher than the given SIMD level.
func (t Tool) Capped(level string) Tool {
	t.Name += ", " + level
	t.Env = append([]string{"SIMJOIN_SIMD=" + level}, t.Env...)
	return t
}

// errMissing marks a data set or a peer that the user has not supplied. Its row is skipped, and nothing fails.
var errMissing = errors.New("skipped")

var suites = map[string]Suite{}

func register(s Suite) { suites[s.Name] = s }
