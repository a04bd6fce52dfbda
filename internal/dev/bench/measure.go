//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// process is one side of a row.
type process struct {
	dir  string
	args []string
	// output is a folder that is emptied before each run, so that none is spared the writing.
	output string
	// exit is the code that it must end with.
	exit int
}

type cost struct {
	wall, cpu time.Duration
	// memory is the peak resident size of the largest process, in bytes.
	memory int64
}

func (c cost) String() string {
	return fmt.Sprintf("%.1f ms, %d MiB", c.wall.Seconds()*1000, c.memory>>20)
}

// measure has the sides take turns, so that a change in the machine's load falls on both alike.
func (r row) measure(ctx context.Context, rounds int) (ownCost, peerCost cost, err error) {
	if r.prepare != nil {
		if err := r.prepare(); err != nil {
			return cost{}, cost{}, err
		}
	}
	var owns, peers []cost
	for range rounds + 1 {
		a, ownErr := r.own.measure(ctx)
		b, peerErr := r.peer.measure(ctx)
		if err := errors.Join(ownErr, peerErr); err != nil || r.isCold {
			return a, b, err
		}
		owns, peers = append(owns, a), append(peers, b)
	}
	// The first round fills the caches, and does not count.
	return median(owns[1:]), median(peers[1:]), nil
}

func (p process) measure(ctx context.Context) (cost, error) {
	if err := errors.Join(os.RemoveAll(p.output), os.Mkdir(p.output, 0o777)); err != nil {
		return cost{}, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	start := time.Now()
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != p.exit {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, cmp.Or(err, errors.New("it found nothing")), &stderr)
	}
	c := cost{wall: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		c.memory = usage.Maxrss
	}
	if runtime.GOOS != "darwin" {
		c.memory *= 1024
	}
	return c, nil
}

func median(costs []cost) cost {
	middle := func(compare func(a, b cost) int) cost {
		return slices.SortedFunc(slices.Values(costs), compare)[len(costs)/2]
	}
	return cost{
		wall:   middle(func(a, b cost) int { return cmp.Compare(a.wall, b.wall) }).wall,
		cpu:    middle(func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) }).cpu,
		memory: middle(func(a, b cost) int { return cmp.Compare(a.memory, b.memory) }).memory,
	}
}
