//go:build unix

package main

import (
	"strings"
	"testing"
	"time"
)

func TestARowIsJudgedByItsOwnGoals(t *testing.T) {
	peer := cost{wall: 16 * time.Second, cpu: 16 * time.Second, memory: 100}
	fast := cost{wall: time.Second, cpu: 2 * time.Second, memory: 150}
	for _, c := range []struct {
		row  row
		want string
	}{
		{row{maxTime: 1.0 / 15}, "time 1/15\tmet"},
		{row{maxTime: 1.0 / 20}, "time 1/20\tMISSED"},
		{row{maxTime: 1.0 / 15, byCPU: true}, "CPU 1/15\tMISSED"},
		{row{maxTime: 1, maxMemory: 1}, "time 1x, memory 1x\tMISSED"},
	} {
		if got := c.row.line(fast, peer); !strings.HasSuffix(got, "1/16\t1/8\t1.5x\t"+c.want) {
			t.Errorf("got %q, want it to end in %q", got, c.want)
		}
	}
}

func TestASideThatEndsWithAnotherCodeFailsItsRow(t *testing.T) {
	side := func(program string) process { return process{args: []string{program}, output: t.TempDir()} }
	if own, _, err := (row{own: side("true"), peer: side("true")}).measure(t.Context(), 1); err != nil || own.wall == 0 || own.memory == 0 {
		t.Errorf("two good sides give %v, %v", own, err)
	}
	if _, _, err := (row{own: side("true"), peer: side("false")}).measure(t.Context(), 1); err == nil {
		t.Error("a peer that failed was measured")
	}
}
