package github

import (
	"net/http"

	"ci-bot/internal/standin/git"
)

// listedFiles is how many of a pull request's files GitHub lists.
const listedFiles = 3000

// File is a file that a commit or a pull request changes.
type File = git.File

// SetFiles says what pull request n changes, all of it in its last commit. It sends no event.
func (s *Server) SetFiles(n int, files ...File) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	for _, c := range s.graph.Compare(p.BaseSHA, p.SHA).Ahead {
		s.graph.SetFiles(c.SHA)
	}
	s.graph.SetFiles(p.SHA, files...)
	p.files = files
}

// LagFiles has the listing of pull request n's files show them as they are now, whatever is pushed later.
func (s *Server) LagFiles(n int) {
	s.mu.Lock()
	defer s.unlock()
	p := s.mustPull(n)
	p.laggingFiles = p.files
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

func (s *Server) listFiles(r *http.Request, p *issue) answer {
	files := p.files
	if p.laggingFiles != nil {
		files = p.laggingFiles
	}
	return list(r, files[:min(len(files), listedFiles)], func(f File) fileJSON { return fileAsJSON(f, p.SHA) })
}

func fileAsJSON(f File, sha string) fileJSON {
	const address = "https://github.invalid/file"
	j := fileJSON{SHA: sha, Name: f.Name, Previous: f.RenamedFrom, Status: "modified", BlobURL: address, RawURL: address, ContentsURL: address}
	if f.RenamedFrom != "" {
		j.Status = "renamed"
	}
	return j
}
