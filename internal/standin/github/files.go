package github

import "net/http"

// listedFiles is how many of a pull request's files GitHub lists.
const listedFiles = 3000

// File is a file that a pull request changes.
type File struct {
	Name        string
	RenamedFrom string
}

// SetFiles says what pull request n changes. It sends no event.
func (s *Server) SetFiles(n int, files ...File) {
	s.mu.Lock()
	defer s.unlock()
	s.mustPull(n).files = files
}

type fileJSON struct {
	SHA         string `json:"sha"`
	Name        string `json:"filename"`
	Previous    string `json:"previous_filename,omitempty"`
	Status      string `json:"status"`
	Additions   int    `json:"additions"`
	Deletions   int    `json:"deletions"`
	Changes     int    `json:"changes"`
	BlobURL     string `json:"blob_url"`
	RawURL      string `json:"raw_url"`
	ContentsURL string `json:"contents_url"`
}

func (s *Server) listFiles(r *http.Request) answer {
	p := s.findPull(number(r))
	if p == nil {
		return notFound()
	}
	return list(r, p.files[:min(len(p.files), listedFiles)], func(f File) fileJSON {
		const address = "https://github.invalid/file"
		j := fileJSON{SHA: p.SHA, Name: f.Name, Previous: f.RenamedFrom, Status: "modified", BlobURL: address, RawURL: address, ContentsURL: address}
		if f.RenamedFrom != "" {
			j.Status = "renamed"
		}
		return j
	})
}
