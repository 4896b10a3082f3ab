package source

import (
	"bytes"
	"encoding/base64"
	"io/fs"
	"net/http"
	"strings"
)

// maxPicture is in bytes.
const maxPicture = 4 << 20

// Picture returns a file as a data URI, or nothing unless it is a regular file whose content is a picture.
func Picture(files fs.FS, name string) string {
	if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxPicture {
		return ""
	}
	data, err := fs.ReadFile(files, name)
	kind := http.DetectContentType(data)
	if extension(name) == ".svg" && bytes.Contains(data, []byte("<svg")) {
		kind = "image/svg+xml" // In an <img>, a browser runs and fetches nothing for it.
	}
	if err != nil || !strings.HasPrefix(kind, "image/") {
		return ""
	}
	return "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data)
}
