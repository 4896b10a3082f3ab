// Package web is the HTTP server that MCP and the dashboard share. It listens
// on loopback only, and lets nothing through without the token.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	minToken   = 16
	ticketLife = time.Minute
)

// Server is a listening socket with its token.
type Server struct {
	listener net.Listener
	port     string
	token    string
	ticket   atomic.Pointer[string]
}

// Listen binds address, which is HOST:PORT, :PORT or PORT. An empty token is made up.
func Listen(address, token string) (*Server, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%w: give an address such as 127.0.0.1:7878", err)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !loopback(host) {
		return nil, fmt.Errorf("%s is not a loopback address: plugdeck serves this machine only, so use 127.0.0.1", host)
	}
	if token == "" {
		token = rand.Text()
	} else if len(token) < minToken || url.QueryEscape(token) != token {
		return nil, fmt.Errorf("PLUGDECK_HTTP_TOKEN must be at least %d letters, digits, - and _", minToken)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w: port 0 picks a free one", err)
	}
	return &Server{listener: listener, port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), token: token}, nil
}

func loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// Origin returns http://HOST:PORT.
func (s *Server) Origin() string { return "http://" + s.listener.Addr().String() }

// Token returns the secret that every request needs.
func (s *Server) Token() string { return s.token }

// URL returns the dashboard's address, with the token.
func (s *Server) URL() string { return s.Origin() + "/?token=" + s.token }

// Ticket returns an address that works once. It is for a browser's command line, which shows in ps.
func (s *Server) Ticket() string {
	ticket := rand.Text()
	s.ticket.Store(&ticket)
	time.AfterFunc(ticketLife, func() { s.ticket.CompareAndSwap(&ticket, nil) })
	return s.Origin() + "/?token=" + ticket
}

// Serve serves mcp at /mcp and dashboard everywhere else, until ctx ends. It
// then waits for the cancelled requests, whose plugins may be saving what they have.
func (s *Server) Serve(ctx context.Context, mcp, dashboard http.Handler) error {
	var serving sync.RWMutex
	guarded := s.guard(mcp, dashboard)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if serving.TryRLock() {
				defer serving.RUnlock()
				guarded(w, r)
			}
		}),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	serving.Lock() // Shutdown would also wait for the connections that a browser opens ahead
	return nil
}

func (s *Server) guard(mcp, dashboard http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		hasBearer := strings.EqualFold(scheme, "Bearer") && equal(bearer, s.token)
		switch {
		case !s.ownOrigin(r):
			http.Error(w, "This request names a foreign Host or Origin.", http.StatusForbidden)
		case r.URL.Path == "/mcp" && (hasBearer || equal(query.Get("token"), s.token)):
			mcp.ServeHTTP(w, r)
		case r.URL.Path == "/mcp":
			unauthorised(w)
		case r.Method == http.MethodGet && s.redeem(query.Get("token")):
			// Lax lets a link from another program in. A GET changes nothing.
			http.SetCookie(w, &http.Cookie{Name: s.cookieName(), Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			dashboard.ServeHTTP(w, withoutToken(r, query))
		case hasBearer:
			dashboard.ServeHTTP(w, r)
		case !s.hasCookie(r):
			unauthorised(w)
		case r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Get("Origin") == "":
			http.Error(w, "A change must name its Origin.", http.StatusForbidden)
		default:
			dashboard.ServeHTTP(w, r)
		}
	}
}

// ownOrigin stops DNS rebinding, and pages of other sites or of other local ports.
func (s *Server) ownOrigin(r *http.Request) bool {
	if !loopback((&url.URL{Host: r.Host}).Hostname()) {
		return false
	}
	origin := r.Header.Get("Origin")
	if origin == "" || origin == "http://"+r.Host { // the port differs from ours behind a tunnel
		return true
	}
	from, err := url.Parse(origin)
	return err == nil && from.Scheme == "http" && loopback(from.Hostname()) && from.Port() == s.port
}

func (s *Server) redeem(token string) bool {
	ticket := s.ticket.Load()
	return equal(token, s.token) || ticket != nil && equal(token, *ticket) && s.ticket.CompareAndSwap(ticket, nil)
}

// cookieName has the port, since browsers share cookies between ports.
func (s *Server) cookieName() string { return "plugdeck-" + s.port }

func (s *Server) hasCookie(r *http.Request) bool {
	cookie, err := r.Cookie(s.cookieName())
	return err == nil && equal(cookie.Value, s.token)
}

// withoutToken keeps the token from plugins. The page's script takes it out of the address bar.
func withoutToken(r *http.Request, query url.Values) *http.Request {
	query.Del("token")
	r = r.Clone(r.Context())
	r.URL.RawQuery = query.Encode()
	return r
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func unauthorised(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, "This needs the token. Open the address that plugdeck printed when it started.", http.StatusUnauthorized)
}
