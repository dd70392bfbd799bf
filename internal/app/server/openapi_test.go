package server_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/app/server"
)

var placeholder = regexp.MustCompile(`\{(\w+)\}`)

func TestOpenAPIDescribesExactlyTheRoutes(t *testing.T) {
	t.Parallel()
	_, s := launch(t, "--api-key", "key")
	document := s.Do("GET /openapi.json", "").Body
	public, keyed := server.Patterns()
	undescribed := slices.Concat(public, keyed)

	for path, item := range gjson.Get(document, "paths").Map() {
		for _, name := range placeholder.FindAllStringSubmatch(path, -1) {
			equal(t, path+" has "+name[1]+" in", item.Get(`parameters.#(name=="`+name[1]+`").in`).String(), "path")
		}
		for method, operation := range item.Map() {
			if method == "parameters" {
				continue
			}
			route := strings.ToUpper(method) + " " + path
			equal(t, route+" is served", slices.Contains(undescribed, route), true)
			undescribed = slices.DeleteFunc(undescribed, func(other string) bool { return other == route })

			request := placeholder.ReplaceAllString(route, "x")
			s.Header.Del("X-Api-Key")
			equal(t, route+" needs the key", s.Try(request, "").Status == http.StatusUnauthorized, !operation.Get("security").Exists())
			s.Header.Set("X-Api-Key", "key")
			for field := range schemaOfBody(document, operation).Get("properties").Map() {
				reply := s.Try(request, `{"`+field+`": [[1]]}`)
				if reply.Status >= http.StatusInternalServerError || strings.Contains(reply.Body, field+" is not supported") {
					t.Errorf("%s with the described field %s: %d %s", route, field, reply.Status, reply.Body)
				}
			}
		}
	}
	equal(t, "routes that are not described", strings.Join(undescribed, ", "), "")
	for _, ref := range regexp.MustCompile(`"\$ref":"([^"]+)"`).FindAllStringSubmatch(document, -1) {
		equal(t, ref[1]+" exists", resolve(document, ref[1]).Exists(), true)
	}
}

func schemaOfBody(document string, operation gjson.Result) gjson.Result {
	schema := operation.Get("requestBody.content.application/json.schema")
	if ref, ok := schema.Map()["$ref"]; ok {
		return resolve(document, ref.String())
	}
	return schema
}

func resolve(document, ref string) gjson.Result {
	return gjson.Get(document, strings.ReplaceAll(strings.TrimPrefix(ref, "#/"), "/", "."))
}
