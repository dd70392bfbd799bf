package server_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/filetest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func pictureData(size int) string { return base64.StdEncoding.EncodeToString(filetest.Picture(size)) }

func showing(flow, user, part string) string {
	return fmt.Sprintf(`{"assistant_id": %q, "if_not_exists": "create", "context": {"user_id": %q},
		"input": {"messages": [{"type": "human", "content": [{"type": "text", "text": "Look"}, %s]}]}}`, flow, user, part)
}

func TestContentPartsAreTakenInEveryClientsForm(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	const picture, note = "[image/png 200 bytes]", "Rye bread"
	for i, c := range []struct{ part, name, sent string }{
		{`{"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,DATA", "detail": "low"}}`, "file.png", picture},
		{`{"type": "image_url", "image_url": "data:image/png;base64,DATA"}`, "file.png", picture},
		{`{"type": "input_image", "image_url": "data:image/png;base64,DATA"}`, "file.png", picture},
		{`{"type": "image", "source_type": "base64", "mime_type": "image/png", "data": "DATA", "metadata": {"name": "a.png"}}`, "a.png", picture},
		{`{"type": "image", "base64": "DATA", "mime_type": "image/png", "extras": {"filename": "b.png"}}`, "b.png", picture},
		{`{"type": "image", "mimeType": "image/png", "data": "DATA", "metadata": {"filename": "..\\c.png"}}`, "c.png", picture},
		{`{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "DATA"}}`, "file.png", picture},
		{`{"type": "file", "file": {"filename": "list.txt", "file_data": "data:text/plain;base64,UnllIGJyZWFk"}}`, "list.txt", note},
		{`{"type": "input_file", "filename": "list.md", "file_data": "UnllIGJyZWFk"}`, "list.md", note},
		{`{"type": "text-plain", "text": "Rye bread", "title": "list"}`, "list", note},
		{`{"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Rye bread"}}`, "file.txt", note},
	} {
		reply := s.Do(fmt.Sprintf("POST /threads/t%d/runs/wait", i), showing("chat", "ann", strings.Replace(c.part, "DATA", pictureData(200), 1)))
		equal(t, c.part, reply.Get("messages.0.content")+" "+reply.Get("messages.0.files.0.name"), "Look "+c.name)
		contains(t, site.Model.Requests()[i].Last().Content, c.sent)
	}
}

func TestTheServerFetchesNoURL(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a URL was fetched") }))
	defer elsewhere.Close()
	for part, cause := range map[string]string{
		`{"type": "image_url", "image_url": {"url": "` + elsewhere.URL + `"}}`:  "content[1]: the server fetches no URL",
		`{"type": "file", "url": "file:///etc/hostname"}`:                       "fetches no URL",
		`{"type": "file", "file": {"file_id": "file-1"}}`:                       "no provider's file ids",
		`{"type": "image", "base64": "not base64!"}`:                            "not base64",
		`{"type": "image", "base64": "UnllIGJyZWFk", "mime_type": "image/png"}`: "is damaged, or is not a picture",
		`{"type": "input_audio", "input_audio": {}}`:                            "only text, pictures and files",
	} {
		refused(t, s.Try("POST /runs/wait", showing("chat", "ann", part)), http.StatusUnprocessableEntity, cause)
	}
}

func TestAPhotoPassesTheBodyLimitAndIsStoredOnce(t *testing.T) {
	t.Parallel()
	const size = 5_000_000
	site, s := launch(t)
	photo := s.Do("POST /threads/t/runs/wait", showing("chat", "ann", `{"type": "image", "base64": "`+pictureData(size)+`"}`))
	info, err := os.Stat(site.DB)
	must(t, err)
	equal(t, fmt.Sprint("a database of ", info.Size(), " bytes is small"), info.Size() < 6_000_000, true)
	refused(t, s.Try("POST /runs/wait", turn("chat", pictureData(size))), http.StatusRequestEntityTooLarge, "--max-body")

	refused(t, s.Try("POST /runs/wait", turn("chat", "data:"+pictureData(size))), http.StatusRequestEntityTooLarge, "--max-body")

	id := photo.Get("messages.0.files.0.id")
	download := s.Do("GET /threads/t/files/"+id, "")
	equal(t, "the bytes", download.Body == string(filetest.Picture(size)), true)
	equal(t, "their type", download.Header.Get("Content-Type"), "application/octet-stream")

	// A client may send a message back as it got it, but only for its owner.
	resent := func(thread, user string) servertest.Reply {
		return s.Try("POST /threads/"+thread+"/runs/wait", fmt.Sprintf(
			`{"assistant_id": "chat", "if_not_exists": "create", "context": {"user_id": %q}, "input": {"messages": [%s]}}`, user, photo.Get("messages.0")))
	}
	equal(t, "ann's copy", resent("again", "ann").Get("messages.0.files.0.id"), id)
	contains(t, resent("bobs", "bob").Body, "this user has no stored file")
	s.Do("POST /threads/bobs/runs/wait", turn("chat", "Hi", `"if_not_exists": "create"`))
	equal(t, "through another thread", s.Try("GET /threads/bobs/files/"+id, "").Status, http.StatusNotFound)
}

func TestACompletionsFilesGoWithItsThread(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	reply := s.Do("POST /v1/chat/completions", `{"model": "chat", "user": "ann", "messages": [
		{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,`+pictureData(200)+`"}}]},
		{"role": "assistant", "content": "A cat."},
		{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,`+pictureData(300)+`"}}]}]}`)
	contains(t, reply.Get("choices.0.message.content"), "[image/png 300 bytes]")
	contains(t, string(site.Model.Requests()[0].Body), "[image/png 200 bytes]")
	contains(t, command(t, site, "db", "export"), "exported 0 threads, 0 memory items")
}

func TestAFileFieldTakesData(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("look.yaml", `version: 1
state: {scan: file, more: list<file>, what: string}
nodes:
  look: {type: llm, prompt: Look, attach: "${concat([state.scan], state.more)}", into: what}
edges: [{from: START, to: look}]
`)
	s := site.Launch(program)
	input := func(values string) string { return `{"assistant_id": "look", "input": {` + values + `}}` }
	reply := s.Do("POST /runs/wait", input(`"scan": "data:image/png;base64,`+pictureData(200)+`", "more": [{"name": "b.png", "data": "`+pictureData(300)+`"}]`))
	contains(t, reply.Get("what"), "[image/png 200 bytes]", "[image/png 300 bytes]")
	equal(t, "the name", reply.Get("more.0.name"), "b.png")
	refused(t, s.Try("POST /runs/wait", input(`"scan": "/etc/hostname"`)), http.StatusUnprocessableEntity, "input.scan: a file is sent as data:")
}

func TestAnAnswerMayBeAFile(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.Write("claim.yaml", `version: 1
state: {messages: messages, photo: file}
nodes:
  show_me: {type: ask, question: "A photo?", into: photo}
edges: [{from: START, to: show_me}]
`)
	s := site.Launch(program)
	for i, answer := range []string{`"data:image/png;base64,DATA"`, `["Here", {"type": "image", "base64": "DATA"}]`} {
		route := fmt.Sprintf("POST /threads/t%d/runs/wait", i)
		s.Do(route, turn("claim", "It broke", `"if_not_exists": "create"`))
		reply := s.Do(route, `{"assistant_id": "claim", "command": {"resume": `+strings.Replace(answer, "DATA", pictureData(200), 1)+`}}`)
		equal(t, answer, reply.Get("photo.size")+" "+reply.Get("messages.2.files.0.size"), "200 200")
	}
}
