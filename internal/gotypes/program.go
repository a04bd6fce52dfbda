package gotypes

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the program's source
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdpatch/crdpatch/internal/excerpt"
	"github.com/crdpatch/crdpatch/report"
)

//go:embed program.go.txt
var programText string

// Program is a running process that has the project's real types compiled in. It is safe for concurrent use.
type Program struct {
	dir     string
	command *exec.Cmd
	mu      sync.Mutex
	in      io.WriteCloser
	out     *bufio.Reader
	said    bytes.Buffer
}

// StartProgram builds and starts the program for kinds that were loaded together. Its source reaches
// the go command as an overlay, so no file is written into the project.
func StartProgram(ctx context.Context, kinds []*Type) (_ *Program, err error) {
	p := &Program{}
	if p.dir, err = os.MkdirTemp("", "crdpatch-go-client-"); err != nil {
		return nil, err
	}
	if err = p.start(ctx, kinds); err != nil {
		return nil, errors.Join(err, os.RemoveAll(p.dir))
	}
	return p, nil
}

func (p *Program) start(ctx context.Context, kinds []*Type) error {
	packages := kinds[0].Packages
	// Beside the API types, it may import them even from a folder named internal.
	home, err := filepath.Abs(packages.DirOf(kinds[0].Named))
	if err != nil {
		return err
	}
	source, overlay, binary := filepath.Join(p.dir, "main.go"), filepath.Join(p.dir, "overlay.json"), filepath.Join(p.dir, "client.exe")
	const folder = "crdpatch-go-client"
	replaced, _ := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(home, folder, "main.go"): source}}) // strings always encode
	if err := errors.Join(os.WriteFile(source, []byte(sourceFor(kinds)), 0o600), os.WriteFile(overlay, replaced, 0o600)); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w", "-tags="+strings.Join(packages.BuildTags, ","), "-o", binary, "./"+folder)
	build.Dir, build.WaitDelay = home, time.Second
	// The program runs here, whatever the project is usually built for.
	build.Env = append(build.Environ(), "GOOS=", "GOARCH=")
	if said, err := build.CombinedOutput(); err != nil {
		return cmp.Or(ctx.Err(), error(&report.InputError{
			File: packages.Name, Message: "the Go client does not compile:\n" + strings.TrimSpace(excerpt.Lines(string(said), 12)),
			Hint: "The packages of the API types must build, with their generated code.",
		}))
	}
	p.command = exec.CommandContext(ctx, binary)
	p.command.Stderr = &p.said
	if p.in, err = p.command.StdinPipe(); err != nil {
		return err
	}
	out, err := p.command.StdoutPipe()
	if err != nil {
		return err
	}
	p.out = bufio.NewReader(out)
	return p.command.Start()
}

func sourceFor(kinds []*Type) string {
	var imports, entries strings.Builder
	seen := map[string]bool{}
	for at, kind := range kinds {
		if !seen[kind.key()] {
			seen[kind.key()] = true
			fmt.Fprintf(&imports, "\tapi%d %q\n", at, kind.Named.Pkg().Path())
			fmt.Fprintf(&entries, "\t%q: reflect.TypeOf(api%d.%s{}),\n", kind.key(), at, kind.Named.Name())
		}
	}
	return strings.NewReplacer("\t// IMPORTS\n", imports.String(), "\t// KINDS\n", entries.String()).Replace(programText)
}

func (t *Type) key() string { return t.Named.Pkg().Path() + "." + t.Named.Name() }

// Close ends the program, and removes its files.
func (p *Program) Close() {
	// It has no state to save, and a type's method may have left it running.
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
	_ = os.RemoveAll(p.dir) // it is a temporary folder
}

// Client returns the client of one of the program's kinds.
func (p *Program) Client(kind *Type) Client { return compiled{p, kind.key()} }

type compiled struct {
	program *Program
	kind    string
}

// request and reply are the lines that program.go.txt reads and writes.
type request struct {
	Kind          string
	Object, Other map[string]any
}

type reply struct {
	Sent    map[string]any
	IsAlike bool
	Error   *MarshalError
}

func (c compiled) Rewrite(object map[string]any) (map[string]any, error) {
	answer, err := c.program.ask(request{Kind: c.kind, Object: object})
	if err == nil && answer.Error != nil {
		return nil, answer.Error
	}
	return answer.Sent, err
}

func (c compiled) ReadsAlike(a, b map[string]any) bool {
	answer, err := c.program.ask(request{c.kind, a, b})
	return err == nil && answer.IsAlike
}

func (p *Program) ask(question request) (answer reply, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = json.NewEncoder(p.in).Encode(question)
	// The project's packages may print too, as they start.
	for err == nil {
		var line []byte
		line, err = p.out.ReadBytes('\n')
		if text, isReply := bytes.CutPrefix(line, []byte("crdpatch:")); isReply && err == nil {
			err = json.Unmarshal(text, &answer)
			return answer, err
		}
	}
	_ = p.command.Wait() // what it said is the better error
	return answer, fmt.Errorf("the Go client ended (%s): %s", p.command.ProcessState, strings.TrimSpace(excerpt.Lines(p.said.String(), 12)))
}
