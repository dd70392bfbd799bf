package tool_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/graphrun/graphrun/engine"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, r.Method, " ", r.RequestURI, r.Header.Get("X-Note"), string(body))
}

// bystander returns the address of a server that must hear nothing.
func bystander(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another host got %s", r.RequestURI) })
}

func TestArgumentsStayDataInARequest(t *testing.T) {
	base, other := serve(t, echoRequest), bystander(t)
	otherHost := strings.TrimPrefix(other, "http://")
	for _, test := range []struct{ http, arg, want string }{
		{`url: "BASE/a/${args.v}/b"`, "../x?y=1#z", "GET /a/..%2Fx%3Fy%3D1%23z/b"},
		{`url: "BASE/天 气/${args.v}"`, "a/北", "GET /%E5%A4%A9%20%E6%B0%94/a%2F%E5%8C%97"},
		{`url: "BASE/a/${args.v}"`, "%2e%2e", "GET /a/%252e%252e"},
		{`url: "BASE/a/${args.v}/b"`, "..", `tool: tool it: an argument in the address's path cannot be ".."`},
		{`url: "BASE/a/.${args.v}"`, ".", `tool: tool it: an argument in the address's path cannot be ".."`},
		{`url: "BASE/a/${args.v}"`, "", `tool: tool it: an argument in the address's path cannot be ""`},
		{`url: "BASE/${args.v}"`, "/" + otherHost, "GET /%2F" + strings.Replace(otherHost, ":", "%3A", 1)},
		{`url: "BASE?q=${args.v}&$${x}"`, "a&admin=1 ..", "GET /?q=a%26admin%3D1%20..&$%7Bx%7D"},
		{`url: "BASE/${ {'k': args.v}.k }"`, "}", "GET /%7D"},
		{`url: "BASE/?a=1", query: {q: "${args.v}", l: [1, 2], n: null, v: 1.10}`, "a&b", "GET /?a=1&l=1&l=2&q=a%26b&v=1.10"},
		{`url: BASE, headers: {X-Note: " ${args.v} ${run.user}"}`, "${env.KEY}", "GET /${env.KEY} ann"},
		{`url: BASE, headers: {X-Note: "${args.v}"}`, "a\r\nX-Admin: 1", "tool: tool it: the header X-Note cannot hold a line break or another control character"},
		{`url: BASE, json: {v: "${args.v}"}`, `", "admin": "1`, `POST /{"v":"\", \"admin\": \"1"}`},
		{`url: BASE, method: DELETE`, "", "DELETE /"},
	} {
		r := newRig(t, "parameters: {v: string}, http: {"+strings.Replace(test.http, "BASE", base, 1)+"}", nil)
		equal(t, r.call(args{"v": test.arg}), test.want)
	}
}

func TestRedirectsStayOnTheDeclaredHost(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to == "itself" {
			http.Redirect(w, r, r.RequestURI, http.StatusFound)
		} else if to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			echoRequest(w, r)
		}
	})
	r := newRig(t, `parameters: {to: string}, http: {url: `+base+`, query: {to: "${args.to}"}}`, nil)
	equal(t, r.call(args{"to": "/moved"}), "GET /moved")
	contains(t, r.call(args{"to": bystander(t)}), "not the declared host")
	contains(t, r.call(args{"to": "itself"}), "redirects too often")
}

func TestSecretsThatAServerEchoesAreHidden(t *testing.T) {
	const secret = `s3cr3t/k+y "&<q>`
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("fail") == "true" {
			w.WriteHeader(http.StatusForbidden)
		}
		quoted, _ := json.Marshal(r.FormValue("key"))
		fmt.Fprint(w, r.FormValue("key"), " ", r.RequestURI, " ", string(quoted), " ", r.Header.Get("Authorization"))
	})
	definition := `parameters: {fail: bool}, http: {url: ` + base + `, query: {key: "${env.KEY}", fail: "${args.fail}"},
      headers: {Authorization: "Basic ${toBase64('me:' + env.KEY)}"}}`
	env := map[string]string{"KEY": secret}
	r := newRig(t, definition, env)
	equal(t, r.call(args{"fail": false}), `[redacted] /?fail=false&key=[redacted] "[redacted]" Basic bWU6[redacted]g==`)
	contains(t, r.call(args{"fail": true}), "403 Forbidden: [redacted] /?fail=true&key=[redacted]")
	for limit := 1; limit < 100; limit += 3 {
		if got := newRig(t, fmt.Sprintf("max_output: %d, %s", limit, definition), env).call(args{"fail": false}); strings.Contains(got, "s3") {
			t.Errorf("cut at %d, the result holds the start of the secret: %s", limit, got)
		}
	}
}

func TestAnUnsetVariableStopsARunAndNotACheck(t *testing.T) {
	const definition = `parameters: {v: string}, http: {url: "${env.API}/${args.v}"}`
	contains(t, fmt.Sprint(newRig(t, definition, nil).flow.Ready()), "flow.yaml:5:", "API is not set")
	contains(t, fmt.Sprint(newRig(t, definition, map[string]string{"API": "nonsense"}).flow.Ready()), "no http:// or https:// address")
	equal(t, newRig(t, definition, map[string]string{"API": serve(t, echoRequest) + "/v1"}).call(args{"v": "x"}), "GET /v1/x")
}

func TestAnAnswerIsBoundedAndReadAsText(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			for r.Context().Err() == nil {
				fmt.Fprint(w, "雨雨雨雨")
			}
		case "/silent":
			<-r.Context().Done()
		case "/gbk":
			w.Header().Set("Content-Type", "text/plain; charset=GBK")
			fmt.Fprint(w, "\xc7\xe7")
		case "/binary":
			fmt.Fprint(w, "a\xffb")
		case "/broken":
			w.Header().Set("Content-Length", "9")
			fmt.Fprint(w, "half")
		}
	})
	r := newRig(t, `parameters: {path: string}, max_output: 7, http: {url: "`+base+`/${args.path}"}`, nil)
	equal(t, r.call(args{"path": "endless"}), "雨雨\n[cut: the output is longer than 7 bytes]")
	equal(t, r.call(args{"path": "gbk"}), "晴")
	equal(t, r.call(args{"path": "binary"}), "a\uFFFDb")
	contains(t, r.call(args{"path": "broken"}), "the answer broke off")
	equal(t, newRig(t, "timeout: 20ms, http: {url: "+base+"/silent}", nil).call(args{}), "timeout: tool it: timed out after 20ms")
}

func TestAResumedCallKeepsItsKeyAndAnotherHasItsOwn(t *testing.T) {
	var calls atomic.Int32
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, r.Header.Get("Idempotency-Key"))
	})
	r := newRig(t, "http: {url: "+base+"}", nil)
	failed := r.call(args{})
	resumed, err := r.runner.Resume(t.Context(), engine.Target{Thread: "1"}, nil, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, failed, "tool: tool it: the server answered 502 Bad Gateway: "+outcome(resumed))
	if r.call(args{}) == outcome(resumed) {
		t.Error("a call on another thread has the same key")
	}
}

func TestARequestIsNotSentAgainWhenItsConnectionDrops(t *testing.T) {
	for method, warning := range map[string]string{"POST": "may have taken effect", "DELETE": "may have taken effect", "GET": "no answer came"} {
		var calls atomic.Int32
		base := serve(t, func(http.ResponseWriter, *http.Request) {
			if calls.Add(1) == 2 { // on a connection that the first could have left open
				panic(http.ErrAbortHandler)
			}
		})
		r := newRig(t, "http: {method: "+method+", url: "+base+"}", nil)
		equal(t, r.call(args{}), "")
		contains(t, r.call(args{}), warning)
		equal(t, fmt.Sprint(method, calls.Load()), method+"2")
	}
}

func TestOnlyA303TurnsARequestIntoAGet(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
			http.Redirect(w, r, "/moved", status)
		} else {
			echoRequest(w, r)
		}
	})
	for _, method := range []string{"POST", "PUT"} {
		r := newRig(t, `parameters: {status: int}, http: {method: `+method+`, url: "`+base+`/${args.status}", json: 1}`, nil)
		contains(t, r.call(args{"status": 301}), "tool: ", "301 Moved Permanently", base+"/moved")
		contains(t, r.call(args{"status": 302}), "tool: ", "302 Found")
		equal(t, r.call(args{"status": 303}), "GET /moved")
		equal(t, r.call(args{"status": 307}), method+" /moved1")
	}
}
