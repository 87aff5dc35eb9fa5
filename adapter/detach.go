package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/itchyny/gojq"

	"restmcp/adapter/internal/mcp"
	"restmcp/adapter/internal/runs"
	"restmcp/openapi"
	"restmcp/policy"
)

// An ending is what a call came to.
type ending struct {
	result  mcp.Result
	refusal *mcp.Error
}

// sendDetachably is send for a call that is handed back if it lasts until
// detach_after. From then on only the tool's timeout ends it.
func (x *exchange) sendDetachably(attached context.Context, call *openapi.Call, out outgoing) (mcp.Result, *mcp.Error) {
	run, err := x.runs.Begin(attached, x.named().Subject)
	if err != nil {
		x.refund(attached, out.ticket)
		if errors.Is(err, runs.ErrTooMany) {
			err = &policy.Refusal{Status: policy.LimitReached, Limit: "runs", Message: fmt.Sprintf("You have %d calls running; wait until one is done.", runs.MaxPerCaller)}
		}
		return x.notAdmitted(err)
	}

	// The worker has an exchange of its own, with nothing of the request's that is reused after it.
	// Its request's context ends only if the caller cancels in time, which tells that from a timeout.
	x.requestID()
	deadline, _ := attached.Deadline()
	wanted, abandon := context.WithCancel(context.WithoutCancel(attached))
	ctx, cancel := context.WithDeadline(wanted, deadline)
	worker, address := *x, x.address()
	worker.http, worker.w, worker.address = x.http.WithContext(wanted), nil, func() string { return address }
	worker.lease = x.lease.Move()
	ended := make(chan ending, 1)
	go func() {
		var e ending
		defer func() { cancel(); ended <- e }()
		defer worker.survivePanic(&e.result)
		e.result, e.refusal = worker.send(ctx, call, out)
	}()

	isHandedBack := false
	defer func() {
		if !isHandedBack { // After a panic too, or the slot would be renewed for good.
			abandon()
			run.Release(ctx)
		}
	}()

	for detach, hungUp := time.NewTimer(x.tool.DetachAfter-time.Since(x.began)), attached.Done(); ; {
		select {
		case e := <-ended:
			x.path, x.status, x.outcome, x.lease = worker.path, worker.status, worker.outcome, worker.lease
			return e.result, e.refusal
		case <-hungUp:
			if hungUp = nil; errors.Is(attached.Err(), context.Canceled) {
				abandon()
			}
		case <-detach.C:
			running := x.runningStatus(ctx, run.ID, call)
			if err := run.Publish(ctx, running, x.tool.Timeout); err != nil {
				detach.Reset(retryPause) // An id that nobody can look up is no answer.
				continue
			}
			isHandedBack = true
			x.inFlight.Add(1)
			go worker.finishRun(ctx, run, ended)
			return x.ends(handedBack, mcp.ObjectResult(running)), nil
		}
	}
}

func (x *exchange) finishRun(ctx context.Context, run *runs.Run, ended <-chan ending) {
	e := <-ended
	defer x.inFlight.Add(-1)
	defer x.lease.Release()
	defer run.Release(ctx)
	if e.refusal != nil {
		e.result = x.ends(refusalOutcomes[e.refusal.Status], refusalResult(e.refusal))
	}
	outcome := runs.Outcome{IsError: e.result.IsError, Structured: e.result.Structured}
	for _, b := range e.result.Content {
		if outcome.Structured == nil {
			outcome.Blocks = append(outcome.Blocks, runs.Block{Kind: string(b.Kind), Data: b.Data, MediaType: b.MediaType, URI: b.URI})
		}
	}
	if err := run.Finish(ctx, outcome); err != nil {
		x.logs.general.Error("a run's result could not be saved", "request_id", x.requestID(), "cause", err.Error())
	}
	x.record()
}

func (x *exchange) runningStatus(ctx context.Context, id string, call *openapi.Call) []byte {
	status := map[string]any{}
	if x.tool.Running != nil {
		output, err := x.tool.Running.Run(ctx, call.Arguments())
		if err != nil {
			x.logs.general.Warn("a rule's running expression failed on the arguments", "request_id", x.requestID(), "tool", x.tool.Name)
		}
		extra, _ := output.(map[string]any)
		maps.Copy(status, extra)
	}
	status["ok"], status["status"], status["runId"] = true, "running", id
	status["message"] = fmt.Sprintf("The work carries on; do not send it again. In about a minute, call %s with this runId as run_id.", x.config.Tools.StatusTool)
	encoded, _ := gojq.Marshal(status)
	return encoded
}

// runStatus is the status tool.
func (x *exchange) runStatus(arguments []byte) (mcp.Result, *mcp.Error) {
	var asked struct {
		ID string `json:"run_id"`
	}
	if json.Unmarshal(arguments, &asked) != nil || asked.ID == "" {
		return x.ends(invalidArguments, mcp.ErrorResult("run_id: is required (string).")), nil
	}
	outcome, running, err := x.runs.Status(x.http.Context(), x.named().Subject, asked.ID)
	switch {
	case errors.Is(err, runs.ErrUnknown):
		return x.ends(invalidArguments, mcp.ErrorResult("You have no run with this id. A run can be read for 24 hours.")), nil
	case err != nil:
		return mcp.Result{}, x.refusalFor(err)
	case running != nil:
		return x.ends(succeeded, mcp.ObjectResult(running)), nil
	case outcome == nil:
		return x.ends(succeeded, mcp.ObjectResult([]byte(`{"status":"unknown","message":"The server that was waiting for this call has stopped. `+
			`The work may or may not have been done: check before you send it again."}`))), nil
	default:
		return x.ends(succeeded, doneResult(outcome)), nil
	}
}

// doneResult wraps a result. Text goes in as a string, and other blocks follow.
func doneResult(outcome *runs.Outcome) mcp.Result {
	var blocks []mcp.Block
	for _, b := range outcome.Blocks {
		blocks = append(blocks, mcp.Block{Kind: mcp.BlockKind(b.Kind), Data: b.Data, MediaType: b.MediaType, URI: b.URI})
	}
	value := outcome.Structured
	switch {
	case outcome.IsError:
		return mcp.Result{IsError: true, Content: blocks}
	case value != nil:
	case blocks[0].Kind == mcp.Text:
		value, blocks = mcp.AppendString(nil, blocks[0].Data), blocks[1:]
	default:
		value = []byte("null")
	}
	result := mcp.ObjectResult(fmt.Appendf(nil, `{"status":"done","result":%s}`, value))
	result.Content = append(result.Content, blocks...)
	return result
}
