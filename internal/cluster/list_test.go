package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// listWith lists a collection of three pages. interfere may answer a request, numbered from 1, in the server's place.
// It returns the tokens that were sent, and the pages of the last pass.
func listWith(t *testing.T, interfere func(number int, w http.ResponseWriter) bool) (tokens []string, pages int, err error) {
	t.Helper()
	fake := newCluster(t, "dev", func(w http.ResponseWriter, r *http.Request) {
		token := r.URL.Query().Get("continue")
		tokens = append(tokens, token)
		if r.Method != http.MethodGet || r.URL.Query().Get("limit") == "" {
			t.Errorf("got %s %s", r.Method, r.URL)
		}
		if !interfere(len(tokens), w) {
			next := map[string]string{"": "a+b", "a+b": "c"}[token]
			_, _ = fmt.Fprintf(w, `{"kind": "WidgetList", "metadata": {"continue": %q}, "items": []}`, next)
		}
	})
	c, err := Open(fake.kubeconfig, "")
	if err != nil {
		t.Fatal(err)
	}
	err = c.List(t.Context(), "/apis/example.com/v1/widgets", func(all Pages) error {
		pages = 0
		for _, err := range all {
			if err != nil {
				return err
			}
			pages++
		}
		return nil
	})
	return tokens, pages, err
}

// refuse answers the requests of those numbers with a Status, or all of them if there are none.
func refuse(code int, numbers ...int) func(int, http.ResponseWriter) bool {
	return func(number int, w http.ResponseWriter) bool {
		if len(numbers) > 0 && !slices.Contains(numbers, number) {
			return false
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(code)
		_, _ = fmt.Fprint(w, `{"kind": "Status", "message": "conversion webhook failed on hunter2"}`)
		return true
	}
}

func TestAListIsReadWholeInSpiteOfABusyServerOrAnExpiredToken(t *testing.T) {
	for want, interfere := range map[string]func(int, http.ResponseWriter) bool{
		",a+b,c":         func(int, http.ResponseWriter) bool { return false },
		",a+b,a+b,a+b,c": refuse(http.StatusTooManyRequests, 2, 3),
		",a+b,c,,a+b,c":  refuse(http.StatusGone, 3),
	} {
		tokens, pages, err := listWith(t, interfere)
		if got := strings.Join(tokens, ","); got != want || pages != 3 || err != nil {
			t.Errorf("sent the tokens %q, want %q; got %d pages and %v", got, want, pages, err)
		}
	}
}

func TestAServerThatGoesOnRefusingIsGivenUp(t *testing.T) {
	for code, requests := range map[int]int{
		http.StatusForbidden: 1, http.StatusInternalServerError: 1, http.StatusGone: mostRestarts + 1, http.StatusTooManyRequests: mostRetries + 1,
	} {
		tokens, _, err := listWith(t, refuse(code))
		status, ok := errors.AsType[*StatusError](err)
		if !ok || status.Code != code || !status.BlamesWebhook() || len(tokens) != requests {
			t.Errorf("%d: got %v after %d requests", code, err, len(tokens))
		} else if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%d: the error quotes the server: %v", code, err)
		}
	}
}

func TestAnAnswerThatIsNoListOrNeverEndsIsAnError(t *testing.T) {
	for want, body := range map[string]string{
		"not a list of objects": "<html>",
		"the same page twice":   `{"kind": "WidgetList", "metadata": {"continue": "again"}}`,
	} {
		_, _, err := listWith(t, func(_ int, w http.ResponseWriter) bool {
			_, _ = fmt.Fprint(w, body)
			return true
		})
		wantError(t, err, want)
	}
}
