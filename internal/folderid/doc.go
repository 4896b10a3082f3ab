// Package folderid recognises a folder after it has been renamed or moved.
package folderid
