package tracing

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultEndpoint = "http://localhost:4318"

type config struct {
	endpoint   string
	headers    map[string]string
	json, gzip bool
	timeout    time.Duration

	version  string
	resource attributes
	content  bool    // messages, arguments, results and the text of errors are sent
	ratio    float64 // of the traces that are kept
	parent   traceparent
}

// readConfig returns nil if tracing is off.
func readConfig(getenv func(string) string, version string) (*config, error) {
	word := func(name string) string { return strings.ToLower(strings.TrimSpace(getenv(name))) }
	otlp := func(name string) string {
		return strings.TrimSpace(cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), getenv("OTEL_EXPORTER_OTLP_"+name)))
	}
	switch exporters := word("OTEL_TRACES_EXPORTER"); {
	case word("OTEL_SDK_DISABLED") == "true", exporters == "none", exporters == "" && otlp("ENDPOINT") == "":
		return nil, nil
	case exporters != "" && !strings.Contains(exporters, "otlp"):
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %s, and only otlp is supported", exporters)
	}
	c := &config{version: version, gzip: otlp("COMPRESSION") == "gzip", timeout: 10 * time.Second, parent: parseTraceparent(word("TRACEPARENT"))}
	protocol := cmp.Or(otlp("PROTOCOL"), "http/protobuf")
	if c.json = protocol == "http/json"; !c.json && protocol != "http/protobuf" {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %s; use http/protobuf or http/json, which collectors serve on port 4318", protocol)
	}
	if ms, err := strconv.Atoi(otlp("TIMEOUT")); err == nil && ms > 0 {
		c.timeout = time.Duration(ms) * time.Millisecond
	}
	c.content = slices.Contains([]string{"true", "span_only", "span_and_event"}, word("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))

	var errs [4]error
	c.endpoint, errs[0] = readEndpoint(getenv)
	c.headers, errs[1] = parsePairs("OTEL_EXPORTER_OTLP_HEADERS", otlp("HEADERS"))
	c.resource, errs[2] = readResource(getenv, version)
	c.ratio, errs[3] = samplingRatio(word("OTEL_TRACES_SAMPLER"), word("OTEL_TRACES_SAMPLER_ARG"), c.parent)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	return c, nil
}

// readEndpoint uses OTEL_EXPORTER_OTLP_TRACES_ENDPOINT as it is, or adds v1/traces to the general endpoint.
func readEndpoint(getenv func(string) string) (string, error) {
	own := strings.TrimSpace(getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
	u, err := url.Parse(cmp.Or(own, strings.TrimSpace(getenv("OTEL_EXPORTER_OTLP_ENDPOINT")), defaultEndpoint))
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must start with http:// or https:// and a host")
	}
	if own == "" {
		u = u.JoinPath("v1/traces")
	}
	return u.String(), nil
}

func readResource(getenv func(string) string, version string) (resource attributes, err error) {
	const variable = "OTEL_RESOURCE_ATTRIBUTES"
	pairs, err := parsePairs(variable, getenv(variable))
	if err != nil {
		return nil, err
	}
	pairs["service.name"] = cmp.Or(getenv("OTEL_SERVICE_NAME"), pairs["service.name"], "graphrun")
	pairs["telemetry.sdk.name"], pairs["telemetry.sdk.language"], pairs["telemetry.sdk.version"] = "graphrun", "go", version
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		resource.set(key, pairs[key])
	}
	return resource, nil
}

// parsePairs reads NAME=VALUE,… with percent escapes. Its error quotes nothing, since the values may be keys.
func parsePairs(variable, text string) (map[string]string, error) {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		name, escaped, found := strings.Cut(strings.TrimSpace(pair), "=")
		v, err := url.PathUnescape(strings.TrimSpace(escaped))
		switch {
		case name == "" && !found:
		case name == "" || !found || err != nil:
			return nil, fmt.Errorf("%s must be NAME=VALUE pairs between commas, with %% written %%25", variable)
		default:
			pairs[strings.TrimSpace(name)] = strings.ToValidUTF8(v, "\uFFFD")
		}
	}
	return pairs, nil
}

func samplingRatio(sampler, argument string, parent traceparent) (float64, error) {
	sampler, followsParent := strings.CutPrefix(cmp.Or(sampler, "parentbased_always_on"), "parentbased_")
	if followsParent && parent.traceID != nil {
		if sampler = "always_off"; parent.sampled {
			sampler = "always_on"
		}
	}
	switch sampler {
	case "always_on":
		return 1, nil
	case "always_off":
		return 0, nil
	case "traceidratio":
		if ratio, err := strconv.ParseFloat(cmp.Or(argument, "1"), 64); err == nil && 0 <= ratio && ratio <= 1 {
			return ratio, nil
		}
		return 0, errors.New("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1")
	default:
		return 0, errors.New("OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio, with or without parentbased_")
	}
}

func (c *config) sampled(traceID id) bool {
	const exactBits = 53
	return float64(binary.BigEndian.Uint64(traceID[8:])>>(64-exactBits))/(1<<exactBits) < c.ratio
}

// A traceparent is the span of the parent process, from a W3C traceparent header.
type traceparent struct {
	traceID, spanID id
	sampled         bool
}

// parseTraceparent ignores a malformed one, as its standard asks.
func parseTraceparent(text string) traceparent {
	var parts []id
	for part := range strings.SplitSeq(text, "-") {
		decoded, _ := hex.DecodeString(part) // bad hexadecimal fails the length checks below
		parts = append(parts, decoded)
	}
	if len(parts) != 4 || len(parts[1]) != traceIDSize || len(parts[2]) != spanIDSize || len(parts[3]) != 1 ||
		slices.Max(parts[1]) == 0 || slices.Max(parts[2]) == 0 {
		return traceparent{}
	}
	return traceparent{parts[1], parts[2], parts[3][0]&1 == 1}
}
