package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/engine/value"
)

// keyMeta is the member of a request's _meta that holds the idempotency key.
const keyMeta = "graphrun/idempotency-key"

// maxListed guards against a server whose paginated list never ends.
const maxListed = 2000

// List returns the server's tools, each as {name, description, parameters} with
// the JSON Schema as text. The list is cached for each connection.
func (s *Server) List(ctx context.Context, keep int, secrets *Secrets) (listed []any, err error) {
	err = s.withSession(ctx, keep, func(ctx context.Context, c *connection) (err error) {
		listed, err = c.list(ctx, secrets)
		return err
	})
	return listed, err
}

func (c *connection) list(ctx context.Context, secrets *Secrets) ([]any, error) {
	if listed := c.listed.Load(); listed != nil {
		return *listed, nil
	}
	listed := []any{}
	for t, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, c.wrapError("the MCP server did not list its tools", err)
		}
		if len(listed) == maxListed {
			return nil, fmt.Errorf("the MCP server lists more than %d tools", maxListed)
		}
		listed = append(listed, map[string]any{
			"name": t.Name, "description": secrets.Hide(t.Description), "parameters": value.JSON(secrets.hideIn(t.InputSchema)),
		})
	}
	c.listed.Store(&listed)
	return listed, nil
}

// Call returns the result of one of the server's tools, as text or as an [Output].
func (s *Server) Call(ctx context.Context, keep int, name string, args map[string]any, key string) (result any, err error) {
	err = s.withSession(ctx, keep, func(ctx context.Context, c *connection) (err error) {
		result, err = c.call(ctx, name, args, key)
		return err
	})
	return result, err
}

func (c *connection) call(ctx context.Context, name string, args map[string]any, key string) (any, error) {
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{keyMeta: key}, Name: name, Arguments: args})
	if err != nil {
		c.abandoned.CompareAndSwap(false, ctx.Err() != nil)
		if isRefusal(err) {
			return nil, c.wrapError("the MCP server did not run the tool", err)
		}
		return nil, uncertainError{c.wrapError("the MCP server gave no result", err)}
	}
	output := outputOf(result)
	switch {
	case result.IsError:
		return nil, outputError{"the MCP server reports an error", cmp.Or(output.Text, resultText(result.StructuredContent, ""))}
	case output.Files != nil: // a structured result may repeat their bytes
		return output, nil
	default:
		return resultText(result.StructuredContent, output.Text), nil
	}
}

// resultText returns a structured result as JSON, or as text if it is that. Without one it returns the text.
func resultText(structured any, text string) string {
	entries, isObject := structured.(map[string]any)
	written := value.JSON(structured)
	if written == "null" || isObject && len(entries) == 0 && text != "" || sameJSON(text, written) {
		return text
	}
	// Where a result must be an object, servers wrap any other value in one.
	for key, v := range entries {
		if len(entries) == 1 && (key == "result" || v == text) {
			structured = v
		}
	}
	if text, isText := structured.(string); isText {
		return text
	}
	return value.JSON(structured)
}

func sameJSON(a, b string) bool {
	var first, second any
	return json.Unmarshal([]byte(a), &first) == nil && json.Unmarshal([]byte(b), &second) == nil && reflect.DeepEqual(first, second)
}

// isRefusal reports whether the server rejected a call without running the tool.
func isRefusal(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeMethodNotFound)
}

func outputOf(result *mcp.CallToolResult) (o Output) {
	var texts []string
	for _, content := range result.Content {
		if text, file := partOf(content); len(file.Data) > 0 {
			o.Files = append(o.Files, file)
		} else {
			texts = append(texts, text)
		}
	}
	o.Text = strings.Join(texts, "\n")
	return o
}

// partOf returns content as text, or as a file.
func partOf(content mcp.Content) (string, File) {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text, File{}
	case *mcp.ImageContent:
		return "", File{MediaType: c.MIMEType, Data: c.Data}
	case *mcp.AudioContent:
		return "", File{MediaType: c.MIMEType, Data: c.Data}
	case *mcp.ResourceLink:
		return fmt.Sprintf("[%s](%s)", c.Name, c.URI), File{}
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil {
			return r.Text, File{nameIn(r.URI), r.MIMEType, r.Blob}
		}
	}
	return "[content that is not text]", File{}
}

// CheckSchema reports how args break a JSON Schema. A schema that cannot be
// read here is left for its server to enforce. No reference is ever fetched.
func CheckSchema(schema json.RawMessage, args map[string]any) error {
	var parsed jsonschema.Schema
	if json.Unmarshal(schema, &parsed) != nil {
		return nil //nolint:nilerr // see above
	}
	if !strings.Contains(parsed.Schema, "draft-07") {
		parsed.Schema = "" // the library refuses every value under a draft that it does not know
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	if err := resolved.Validate(args); err != nil {
		return errors.New(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "validating root: "), "validating /properties/", "at "))
	}
	return nil
}
