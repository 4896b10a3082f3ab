package models

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/sjson"

	"plugdeck/internal/bom"
)

const (
	maxErrorBody = 1 << 20
	// maxStream bounds a whole response, with its framing.
	maxStream = 256 << 20
)

// transport is the HTTP client under go-openai, and does what that lacks: it keeps the error body
// and Retry-After, which the library drops, and hands it a stream that it cannot misread.
type transport struct {
	provider Provider
	// fields are added to the request.
	fields map[string]float64
	// alive is called whenever bytes arrive.
	alive func()
	// events is set once a stream has begun.
	events *events
}

func (t *transport) Do(request *http.Request) (*http.Response, error) {
	if err := t.amend(request); err != nil {
		return nil, err
	}
	// A redirect would take the prompt somewhere that the user did not name.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // If the body cannot be read, the status explains enough.
		failed := readFailure(response.StatusCode, body)
		failed.retryAfter = max(failed.retryAfter, retryAfter(response.Header.Get("Retry-After")),
			retryAfter(response.Header.Get("Retry-After-Ms"))/1000)
		return nil, failed
	}
	if request.Method == http.MethodPost {
		t.events = newEvents(response.Body, t.alive)
		response.Body = struct {
			io.Reader
			io.Closer
		}{t.events, response.Body}
	}
	return response, nil
}

func (t *transport) amend(request *http.Request) error {
	request.URL.RawQuery = t.provider.query
	if t.provider.Name == "anthropic" { // its model list ignores a bearer token
		request.Header.Set("X-Api-Key", t.provider.key)
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if len(t.fields) == 0 {
		return nil
	}
	body, err := io.ReadAll(request.Body)
	for name, value := range t.fields {
		if err == nil {
			body, err = sjson.SetBytes(body, name, value)
		}
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	return err
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// events turns any response into one data line for each JSON value in it.
// Comments and event names go; plain JSON becomes a stream of one.
type events struct {
	source *bufio.Reader
	ready  bytes.Buffer
	// done says that the response ended properly.
	done       bool
	sawFraming bool
}

func newEvents(body io.Reader, alive func()) *events {
	watched := io.TeeReader(io.LimitReader(body, maxStream), writerFunc(func([]byte) { alive() }))
	return &events{source: bufio.NewReader(watched)}
}

func (e *events) Read(buffer []byte) (int, error) {
	if e.ready.Len() == 0 {
		value, err := e.next()
		if err != nil {
			return 0, err
		}
		// Wrapping the value in an array keeps go-openai from parsing an error itself and losing its details.
		e.ready.WriteString("data: [")
		_ = json.Compact(&e.ready, value) // next has checked it
		e.ready.WriteString("]\n")
	}
	return e.ready.Read(buffer)
}

func (e *events) next() ([]byte, error) {
	var pending []byte
	isError := false
	for !e.done {
		line, err := e.source.ReadBytes('\n')
		line = bytes.TrimSpace(bom.Decode(line))
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch string(field) {
		case "", "id", "retry": // a blank line or a comment, too
			if len(line) == 0 && len(pending) > 0 && err == nil {
				return nil, readFailure(0, pending)
			}
		case "event":
			isError = string(value) == "error"
		case "data", "error":
			e.sawFraming, e.done = true, string(value) == "[DONE]"
			pending, isError = append(pending, value...), isError || string(field) == "error"
		default:
			return e.unframed(line)
		}
		switch {
		case e.done:
		case isError && json.Valid(pending):
			return nil, readFailure(0, pending)
		case json.Valid(pending):
			return pending, nil
		case err != nil:
			return nil, err
		}
	}
	return nil, io.EOF
}

// unframed reads the rest, from a line that is no part of an event stream.
func (e *events) unframed(first []byte) ([]byte, error) {
	rest, err := io.ReadAll(e.source)
	body := append(append(first, '\n'), rest...)
	switch {
	case json.Valid(body):
		e.done = !e.sawFraming
		return body, nil
	case e.sawFraming || err != nil || first[0] == '{':
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	failed := readFailure(0, body)
	failed.known = notAnAPI
	return nil, failed
}
