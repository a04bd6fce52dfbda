package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

// ErrUnwell marks an answer that speaks of the server, and is no verdict on the request.
var ErrUnwell = errors.New("the server is unwell")

const attempts = 5

// Persist repeats a step, a few times at most, while it fails with ErrUnwell.
func Persist(ctx context.Context, step func() error) error {
	pauses := wait.Backoff{Steps: attempts, Duration: 10 * time.Millisecond, Factor: 4}
	return retry.OnError(pauses, func(err error) bool { return errors.Is(err, ErrUnwell) && ctx.Err() == nil }, step)
}

// storageFault leaves out etcd's errors for an object that is too large: those are verdicts.
var storageFault = regexp.MustCompile(`rpc error: code = (Internal|Unavailable|DeadlineExceeded|Canceled|Aborted)\b` +
	`|etcdserver: (request timed out|leader changed|no leader|too many requests)`)

// BlamesStorage reports whether a server's message tells of a failed call to its etcd. On a busy
// machine even a healthy server has one now and then.
func BlamesStorage(message string) bool { return storageFault.MatchString(message) }

func send(ctx context.Context, request *rest.Request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	sent := 0
	err = Persist(ctx, func() error {
		sent++
		reply, err = sendOnce(ctx, request)
		if reply.Refusal != nil && strings.Contains(reply.Refusal.Message, celPanic) && sent < attempts {
			return ErrUnwell
		}
		return err
	})
	reply.repeated = sent > 1
	if err != nil && strings.Contains(err.Error(), aborted) {
		reply.Refusal = &metav1.Status{Code: http.StatusInternalServerError, Message: "its handler panicked, each time that the request was sent"}
		return reply, nil
	}
	return reply, err
}

func sendOnce(ctx context.Context, request *rest.Request) (Reply, error) {
	result := request.Do(ctx)
	var reply Reply
	for _, warning := range result.Warnings() {
		reply.Warnings = append(reply.Warnings, warning.Text)
	}
	err := result.Error()
	refused, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		reply.body, _ = result.Raw()
	case answered && isUnwell(refused.ErrStatus), !answered && isBrokenConnection(err):
		return reply, fmt.Errorf("%w: %w", ErrUnwell, err)
	case answered:
		reply.Refusal = &refused.ErrStatus
	default:
		return reply, err
	}
	return reply, nil
}

// isUnwell tells a status that speaks of the server from one that speaks of the request.
func isUnwell(status metav1.Status) bool {
	switch status.Code {
	case http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusInternalServerError:
		return status.Reason == metav1.StatusReasonServerTimeout || BlamesStorage(status.Message)
	}
	return false
}

// celPanic is how a race in cel-go before 0.12.6 shows, when two requests run one rule. If it comes each time, it is the verdict.
const celPanic = "internal error: runtime error: "

// aborted is how a panic in the server's handler shows. net/http does not export the error's type.
const aborted = "INTERNAL_ERROR; received from peer"

func isBrokenConnection(err error) bool {
	return strings.Contains(err.Error(), aborted) || utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err)
}
