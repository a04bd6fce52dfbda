package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crdpatch/crdpatch/internal/servers"
	"github.com/crdpatch/crdpatch/manifest"
)

var (
	//go:embed calls.txt
	calls string
	//go:embed subjects.yaml
	subjects string
)

const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// observation is what one server answered.
type observation struct {
	// functions are the names that a new rule may call.
	functions sets.Set[string]
	// costs has the estimate of each rule that compiles.
	costs map[string]string
	// wordings has the refusal of each field, which is named for the keyword that it breaks.
	wordings map[string]string
}

// observer holds a server and the objects of subjects.yaml.
type observer struct {
	*servers.Server
	withRules, withKeywords, breaking *manifest.Node
}

func observe(ctx context.Context, store *servers.Store, spec servers.Spec, names sets.Set[string]) (seen observation, err error) {
	objects, err := manifest.Parse("subjects.yaml", subjects)
	if err != nil {
		return seen, err
	}
	server, err := store.Start(ctx, spec)
	if err != nil {
		return seen, err
	}
	o := observer{server, objects[0].Root, objects[1].Root, objects[2].Root}
	var errs [3]error
	seen.functions, errs[0] = o.functions(ctx, sets.List(names))
	seen.costs, errs[1] = o.costs(ctx)
	seen.wordings, errs[2] = o.wordings(ctx)
	return seen, errors.Join(append(errs[:], server.Stop())...)
}

// refusals posts an object that must be invalid, and returns the causes.
func (o observer) refusals(ctx context.Context, path string, object *manifest.Node) ([]metav1.StatusCause, error) {
	code, answer, err := o.Request(ctx, http.MethodPost, path, string(object.JSON()))
	var status metav1.Status
	if code != http.StatusUnprocessableEntity || json.Unmarshal(answer, &status) != nil {
		return nil, cmp.Or(err, fmt.Errorf("%s answered %d: %.300s", path, code, answer))
	}
	return status.Details.Causes, nil
}

var ruleIndex = regexp.MustCompile(`x-kubernetes-validations\[(\d+)\]\.rule$`)

// complaints returns all that the server says against each rule.
func (o observer) complaints(ctx context.Context, rules []string) ([]string, error) {
	definition, list := o.withRules.Clone(), manifest.NewList()
	for _, rule := range rules {
		list.Append(manifest.NewMap().Set("rule", manifest.NewString(rule)))
	}
	(&manifest.Object{Root: definition}).Schemas()[0].Root.Get("properties", "spec", "items").Set("x-kubernetes-validations", list)
	causes, err := o.refusals(ctx, definitions, definition)
	said := make([]string, len(rules))
	for _, cause := range causes {
		if match := ruleIndex.FindStringSubmatch(cause.Field); match != nil {
			at, _ := strconv.Atoi(match[1])
			said[at] += cause.Message + "\n"
		}
	}
	return said, err
}

// functions calls each name as a function and as a macro. A server tells an unknown name from wrong arguments.
func (o observer) functions(ctx context.Context, names []string) (sets.Set[string], error) {
	forms := []string{"%s()", "self.strings.%s(x, true)", "self.strings.%s(i, x, true)"}
	var rules []string
	for _, name := range names {
		for _, form := range forms {
			rules = append(rules, fmt.Sprintf(form, name))
		}
	}
	said, err := o.complaints(ctx, rules)
	known := sets.New[string]()
	for at, complaint := range said {
		name := names[at/len(forms)]
		isKnown := !strings.Contains(complaint, "undeclared reference to '"+name+"'")
		if strings.Contains(name, ".") {
			// A name such as sets.contains is no macro, and either of its parts may be the unknown one.
			isKnown = at%len(forms) == 0 && complaint != "" && !strings.Contains(complaint, "undeclared reference")
		}
		if isKnown && !strings.Contains(complaint, "Syntax error") && !strings.Contains(complaint, "reserved identifier") {
			known.Insert(name)
		}
	}
	return known, err
}

var budgetFactor = regexp.MustCompile(`rule cost exceeds budget by factor of (more than )?([\d.]+)x`)

// costs estimates each call of calls.txt, alone and with its result read by a pattern, whose cost shows the size of that result.
//
// A server names a cost only where it is over the budget of 10 million, as a factor of it. So each rule is padded
// to 100,000, and stands on the items of a list of 100. The factor's six decimals then give the cost exactly.
func (o observer) costs(ctx context.Context) (map[string]string, error) {
	const padding, perFactor = "self.padding.contains('a') || ", 100_000
	rules := []string{"true"}
	for call := range strings.Lines(calls) {
		if call = strings.TrimSpace(call); call != "" && call[0] != '#' {
			rules = append(rules, "["+call+"].size() > 0", call+".matches('^a+$')", call+".all(x, x.matches('^a+$'))")
		}
	}
	var padded []string
	for _, rule := range rules {
		padded = append(padded, padding+rule)
	}
	said, err := o.complaints(ctx, padded)
	costs, base := map[string]string{}, 0.0
	for at, complaint := range said {
		match := budgetFactor.FindStringSubmatch(complaint)
		if match == nil {
			continue
		}
		factor, _ := strconv.ParseFloat(match[2], 64)
		base = cmp.Or(base, factor)
		costs[rules[at]] = fmt.Sprint(match[1], int(math.Round((factor-base)*perFactor)))
	}
	if costs["true"] == "" {
		err = cmp.Or(err, fmt.Errorf("the server names no cost: %s", said[0]))
	}
	return costs, err
}

// wordings creates an object that breaks one keyword in each field.
func (o observer) wordings(ctx context.Context) (map[string]string, error) {
	if code, answer, err := o.Request(ctx, http.MethodPost, definitions, string(o.withKeywords.JSON())); code != http.StatusCreated {
		return nil, cmp.Or(err, fmt.Errorf("the CRD of keywords is refused: %s", answer))
	}
	said := map[string]string{}
	// Some errors keep a server from looking further, so each field is sent alone.
	for _, field := range o.breaking.Get("spec").Entries() {
		object := o.breaking.Clone().Set("spec", manifest.NewMap().Set(field.Key, field.Clone()))
		var causes []metav1.StatusCause
		var err error
		// The kind is served a moment after its CRD is created.
		_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			causes, err = o.refusals(ctx, "/apis/example.com/v1/keywords", object)
			return err == nil, nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field.Key, err)
		}
		for _, cause := range causes {
			said[field.Key] = strings.TrimPrefix(said[field.Key]+"; "+cause.Message, "; ")
		}
	}
	return said, nil
}
