// Package dashboard is the frame around the plugins' pages: the navigation, one
// stylesheet, one script and the Plugins page. Package web checks who is asking.
package dashboard

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"plugdeck/host/internal/catalog"
	"plugdeck/host/internal/doctor"
	"plugdeck/host/internal/kernel"
	"plugdeck/host/internal/status"
	"plugdeck/proto"
	"plugdeck/sdk"
	"plugdeck/sdk/mask"
)

//go:embed static templates
var files embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type dashboard struct {
	live      *kernel.Live
	templates *template.Template
	// questions holds a channel for each dialog that is open.
	questions sync.Map
}

// New returns the dashboard of a running host.
func New(live *kernel.Live) http.Handler {
	d := &dashboard{live: live}
	classes := map[doctor.Level]string{doctor.OK: "ok", doctor.Note: "warn", doctor.Wrong: "bad"}
	functions := template.FuncMap{"comma": humanize.Comma, "class": func(level doctor.Level) string { return classes[level] }}
	d.templates = template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*"))
	static, _ := fs.Sub(files, "static") // Reading what is embedded cannot fail.
	mux := http.NewServeMux()
	mux.Handle("GET /_/{file}", http.StripPrefix("/_", http.FileServerFS(static)))
	mux.HandleFunc("POST /_/answer", d.answer)
	mux.HandleFunc("GET /{$}", d.showOverview)
	mux.HandleFunc("GET /plugins", d.showPlugins)
	mux.HandleFunc("POST /plugins", d.act(d.switchPlugin))
	mux.HandleFunc("GET /{plugin}/{page}", d.showPage)
	mux.HandleFunc("POST /{plugin}/{page}", d.act(d.postPage))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) { d.notFound(w, r, errNoPage) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

type link struct {
	Title, Path string
	Current     bool
}

type section struct {
	Name  string
	Links []link
}

func sections(c *catalog.Catalog, current string) []section {
	all := []section{{Links: []link{{Title: "Overview", Path: "/", Current: current == "/"}}}}
	for _, plugin := range c.ByGroup() {
		name := cmp.Or(plugin.Manifest.GetGroup(), plugin.Name)
		for _, page := range plugin.Manifest.GetPages() {
			i := slices.IndexFunc(all, func(s section) bool { return s.Name == name })
			if i < 0 {
				i, all = len(all), append(all, section{Name: name})
			}
			path := "/" + plugin.Name + "/" + page.GetName()
			all[i].Links = append(all[i].Links, link{page.GetTitle(), path, path == current})
		}
	}
	return append(all, section{"Manage", []link{{pluginsTitle, "/plugins", current == "/plugins"}}})
}

// frame is one whole page.
type frame struct {
	Title, Description string
	Body               template.HTML
	Error              string

	Sections             []section
	Project, ProjectName string
	Broken               string
}

func (d *dashboard) render(w http.ResponseWriter, r *http.Request, code int, f frame) {
	c := d.live.Catalog()
	f.Sections = sections(c, r.URL.Path)
	f.Project = d.live.Project
	f.ProjectName = filepath.Base(d.live.Project)
	if c.Broken != nil {
		f.Broken = mask.Text(c.Broken.Error())
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	if err := d.templates.ExecuteTemplate(w, "frame.html", f); err != nil {
		d.live.Log.Debug("a page was not sent whole", "error", err)
	}
}

// renderOwn shows one of the host's own pages.
func (d *dashboard) renderOwn(w http.ResponseWriter, r *http.Request, f frame, name string, data any) {
	var body bytes.Buffer
	if err := d.templates.ExecuteTemplate(&body, name, data); err != nil {
		f.Error = err.Error()
	}
	f.Body = maskPage(body.Bytes())
	d.render(w, r, http.StatusOK, f)
}

func (d *dashboard) showOverview(w http.ResponseWriter, r *http.Request) {
	c := d.live.Catalog()
	page := overview{Status: status.Of(r.Context(), d.live.Kernel, c), Plugins: c.ByGroup(), Problems: c.Refusals()}
	d.renderOwn(w, r, frame{Title: "Overview", Description: "How this project stands, and what needs you."}, "overview.html", page)
}

type overview struct {
	status.Status
	Plugins  []*catalog.Plugin
	Problems []error
}

var errNoPage = errors.New("there is no page at this address")

func (d *dashboard) notFound(w http.ResponseWriter, r *http.Request, err error) {
	f := frame{Title: "No such page", Error: mask.Text(err.Error()), Body: `<p><a href="/">Go to the overview</a></p>`}
	if plugin, _ := d.live.Catalog().Plugin(r.PathValue("plugin")); plugin != nil && plugin.Usable() != nil {
		f.Body = `<p><a href="/plugins">Go to Plugins</a>, where it is switched on and has its log.</p>`
	}
	d.render(w, r, http.StatusNotFound, f)
}

func findPage(c *catalog.Catalog, r *http.Request) (*catalog.Plugin, *proto.Page, error) {
	plugin, err := c.Plugin(r.PathValue("plugin"))
	if err == nil {
		err = plugin.Usable()
	}
	if err != nil {
		return nil, nil, err
	}
	pages := plugin.Manifest.GetPages()
	if i := slices.IndexFunc(pages, func(page *proto.Page) bool { return page.GetName() == r.PathValue("page") }); i >= 0 {
		return plugin, pages[i], nil
	}
	return nil, nil, errNoPage
}

// showPage shows a page's own error inside the frame, with status 200: the page is there, and says what is wrong.
func (d *dashboard) showPage(w http.ResponseWriter, r *http.Request) {
	c := d.live.Catalog()
	plugin, page, err := findPage(c, r)
	if err != nil {
		d.notFound(w, r, err)
		return
	}
	call := &proto.Invocation_Page{Page: &proto.PageCall{Name: page.GetName(), Form: []byte(r.URL.Query().Encode())}}
	outcome, err := d.live.Invoke(r.Context(), c, plugin, &proto.Invocation{Target: call}, kernel.Caller{Door: sdk.DoorDashboard})
	f := frame{Title: page.GetTitle(), Description: page.GetDescription(), Body: maskPage(outcome.GetPage().GetHtml())}
	if err != nil {
		f.Error = err.Error()
	}
	d.render(w, r, http.StatusOK, f)
}

func (d *dashboard) postPage(r *http.Request, form url.Values, caller kernel.Caller) (*proto.PageResult, error) {
	c := d.live.Catalog()
	plugin, page, err := findPage(c, r)
	if err != nil {
		return nil, err
	}
	call := &proto.Invocation_Page{Page: &proto.PageCall{Name: page.GetName(), Post: true, Form: []byte(form.Encode())}}
	outcome, err := d.live.Invoke(r.Context(), c, plugin, &proto.Invocation{Target: call}, caller)
	return outcome.GetPage(), err
}
