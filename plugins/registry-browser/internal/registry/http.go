// Package registry reads the two MCP registries over HTTP.
package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The registries' public addresses.
const (
	OfficialURL = "https://registry.modelcontextprotocol.io"
	SmitheryURL = "https://api.smithery.ai"
)

const (
	pageSize       = 100
	maxReply       = 16 << 20
	maxName        = 200
	maxDescription = 300
	requestTimeout = time.Minute
	// maxWait is the longest Retry-After that is waited out.
	maxWait = 2 * time.Minute
)

// Client is the way to one registry.
type Client struct {
	URL string
	// Key is sent as a bearer token, if set.
	Key string
	// OnWait, if set, makes a request wait and try again after a rate limit or
	// a passing failure, and hears of each wait.
	OnWait func(time.Duration)
}

// StatusError is a reply other than 200.
type StatusError struct {
	Code       int
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.Code, http.StatusText(e.Code))
}

// Status returns the status of the reply that caused err, or 0.
func Status(err error) int {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.Code
	}
	return 0
}

// WantsKey reports whether the registry refused the key, or the lack of one.
func WantsKey(err error) bool {
	return Status(err) == http.StatusUnauthorized || Status(err) == http.StatusForbidden
}

// get decodes the reply to a request, and returns the registry's own time.
func (c Client) get(ctx context.Context, path string, query url.Values, reply any) (time.Time, error) {
	address := strings.TrimRight(c.URL, "/") + path
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	for attempt := 0; ; attempt++ {
		body, at, err := c.fetch(ctx, address)
		if err == nil {
			if err := decode(body, reply); err != nil {
				return at, fmt.Errorf("its reply is not a registry's JSON: %w", err)
			}
			return at, nil
		}
		wait, again := backOff(err, attempt)
		if !again || c.OnWait == nil || ctx.Err() != nil {
			return at, err
		}
		c.OnWait(wait)
		select {
		case <-ctx.Done():
			return at, ctx.Err()
		case <-time.After(wait):
		}
	}
}

// backOff says whether to try again after a failure, and when.
func backOff(err error, attempt int) (wait time.Duration, again bool) {
	wait, attempts := 200*time.Millisecond<<attempt, 2
	if failure, ok := errors.AsType[*StatusError](err); ok {
		if failure.Code == http.StatusTooManyRequests {
			wait, attempts = time.Second<<attempt, 6 // 63 s in all, which outlasts a limit by the minute
		} else if failure.Code < http.StatusInternalServerError {
			return 0, false
		}
		wait = max(wait, failure.RetryAfter)
	}
	return wait, attempt < attempts && wait <= maxWait
}

func (c Client) fetch(ctx context.Context, address string) (body []byte, at time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, at, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "plugdeck")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if failure.Timeout() {
			return nil, at, errors.New("it did not answer in time")
		}
		return nil, at, fmt.Errorf("it cannot be reached: %w", failure.Err)
	} else if err != nil {
		return nil, at, err
	}
	defer response.Body.Close()
	if at, err = http.ParseTime(response.Header.Get("Date")); err != nil {
		at = time.Now()
	}
	if response.StatusCode != http.StatusOK {
		return nil, at, &StatusError{response.StatusCode, retryAfter(response.Header.Get("Retry-After"), at)}
	}
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1)); len(body) > maxReply {
		err = fmt.Errorf("its reply is over the limit of %d MB", maxReply>>20)
	}
	return body, at, err
}

func retryAfter(header string, now time.Time) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return at.Sub(now)
	}
	seconds, _ := strconv.Atoi(header) // anything else names no wait
	return time.Duration(min(seconds, 24*60*60)) * time.Second
}

// decode matches names whatever their case and underscores, since older records are in snake_case.
func decode(data []byte, value any) error {
	return json.Unmarshal(data, value, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
}
