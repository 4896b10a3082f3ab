package dashboard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"plugdeck/host/internal/kernel"
	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

// maxForm is the size of the largest posted form, as it is encoded.
const maxForm = 16 << 20

// event is one line of the answer to a posted form. static/app.js reads them.
type event struct {
	// Kind is progress or question, and at last error or done.
	Kind    string  `json:"kind"`
	Message string  `json:"message,omitempty"`
	Done    float64 `json:"done,omitempty"`
	Total   float64 `json:"total,omitempty"`
	// ID is what the answer to a question must carry.
	ID    string        `json:"id,omitempty"`
	HTML  template.HTML `json:"html,omitempty"`
	Query *string       `json:"query,omitempty"`
}

// act streams an action's progress and questions, and then its end.
func (d *dashboard) act(do func(*http.Request, url.Values, kernel.Caller) (*proto.PageResult, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		var sending sync.Mutex
		send := func(e event) { // a failed write cancels the request's context
			sending.Lock()
			defer sending.Unlock()
			_ = json.NewEncoder(w).Encode(e)
			_ = http.NewResponseController(w).Flush()
		}
		var result *proto.PageResult
		form, err := readForm(w, r)
		if err == nil {
			result, err = do(r, form, kernel.Caller{
				Door: sdk.DoorDashboard,
				Progress: func(p kernel.Progress) {
					send(event{Kind: "progress", Message: p.Message, Done: p.Done, Total: p.Total})
				},
				Confirm: func(ctx context.Context, message string) error { return d.confirm(ctx, send, message) },
			})
		}
		if err != nil {
			send(event{Kind: "error", Message: mask.Text(err.Error())})
			return
		}
		done := event{Kind: "done", Message: mask.Text(string(result.GetNotice())), HTML: maskPage(result.GetHtml())}
		if result != nil && result.Redirect != nil {
			done.Query = new(string(result.GetRedirect()))
		}
		send(done)
	}
}

// readForm returns the posted fields, and those of the query that the form lacks.
func readForm(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxForm))
	if tooLarge := (*http.MaxBytesError)(nil); errors.As(err, &tooLarge) {
		return nil, fmt.Errorf("the form is larger than the limit of %d bytes", maxForm)
	} else if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, fmt.Errorf("read the form: %w", err)
	}
	for _, values := range form {
		for i := range values {
			values[i] = strings.ReplaceAll(values[i], "\r\n", "\n")
		}
	}
	for name, values := range r.URL.Query() {
		if !form.Has(name) && name != "action" {
			form[name] = values
		}
	}
	return form, nil
}

func (d *dashboard) confirm(ctx context.Context, send func(event), message string) error {
	id, answer := rand.Text(), make(chan bool, 1)
	d.questions.Store(id, answer)
	defer d.questions.Delete(id)
	send(event{Kind: "question", ID: id, Message: message})
	select {
	case yes := <-answer:
		if !yes {
			return kernel.ErrDeclined
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *dashboard) answer(w http.ResponseWriter, r *http.Request) {
	if answer, open := d.questions.LoadAndDelete(r.PostFormValue("id")); open {
		answer.(chan bool) <- r.PostFormValue("answer") == "yes"
	}
	w.WriteHeader(http.StatusNoContent)
}
