package exprs

import (
	"reflect"
	"strings"
	"sync"
	"time"
)

func timeFunctions() map[string]function {
	return map[string]function{
		"now":      {result: gives(timeType)},
		"duration": {params: takes(kindText), result: gives(durationType), run: parseDuration},
		"date":     {params: takes(kindText|kindTime, kindText, kindText), optional: 2, result: gives(timeType), work: dateWork, run: parseDate},
		"timezone": {params: takes(kindText), result: gives(zoneType), run: zoneLoader()},
	}
}

// dateWork charges for trying several layouts, and for reading a time zone's file.
func dateWork([]any) int { return 200 }

// parseDate returns a time unchanged, since users take created_at for text after
// seeing it in JSON.
func parseDate(args []any) any {
	if kindOf(args[0]) == kindTime {
		return args[0]
	}
	return exprBuiltin("date")(args)
}

// parseDuration also reads days, as a flow's other durations do.
func parseDuration(args []any) any {
	const hoursInDay = 24
	text, scale := as[string](args[0]), 1
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "+-.0123456789") == "" {
		text, scale = days+"h", hoursInDay
	}
	d, err := time.ParseDuration(text)
	if n := int(d) * scale; err != nil || n/scale != int(d) {
		failf("the text is not a duration such as 500ms, 30s, 1h30m or 90d")
	}
	return d * time.Duration(scale)
}

// zoneLoader remembers zones, each of which is otherwise read from a file.
func zoneLoader() func([]any) any {
	var zones sync.Map
	load := exprBuiltin("timezone")
	return func(args []any) any {
		zone, known := zones.Load(args[0])
		if !known {
			zone = load(args)
			zones.Store(args[0], zone)
		}
		return zone
	}
}

// asZone also accepts a zone that expr has dereferenced.
func asZone(v any) *time.Location {
	if zone, isCopy := v.(time.Location); isCopy {
		return &zone
	}
	return as[*time.Location](v)
}

// methods holds the few Go methods that an expression may call.
var methods = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	define := func(receiver kind, result *typ, params []kind, names ...string) {
		for _, name := range names {
			all[name] = function{receiver: receiver, params: params, result: gives(result)}
		}
	}
	define(kindTime, intType, nil, "Year", "Month", "Day", "Hour", "Minute", "Second", "Nanosecond",
		"Weekday", "YearDay", "Unix", "UnixMilli", "UnixMicro", "UnixNano")
	define(kindTime, textType, takes(kindText), "Format")
	define(kindTime, timeType, nil, "UTC", "Local")
	define(kindTime, timeType, takes(kindZone), "In")
	define(kindTime, timeType, takes(kindDuration), "Add")
	define(kindTime, timeType, takes(kindInt, kindInt, kindInt), "AddDate")
	define(kindTime, durationType, takes(kindTime), "Sub")
	define(kindTime, boolType, takes(kindTime), "Before", "After", "Equal")
	define(kindTime, intType, takes(kindTime), "Compare")
	define(kindTime, boolType, nil, "IsZero", "IsDST")
	define(kindTime, zoneType, nil, "Location")
	define(kindDuration, numberType, nil, "Hours", "Minutes", "Seconds")
	define(kindDuration, intType, nil, "Milliseconds", "Microseconds", "Nanoseconds")
	define(kindDuration, durationType, nil, "Abs")
	define(kindTime|kindDuration, anyType, takes(kindDuration), "Round", "Truncate")
	define(kindTime|kindDuration|kindZone, textType, nil, "String")
	return all
})

// callMethod calls one of methods, whose receiver and arguments are verified.
func callMethod(receiver any, name string, args []any) any {
	reflected := func(v any) reflect.Value {
		if kindOf(v) == kindZone {
			return reflect.ValueOf(asZone(v))
		}
		return reflect.ValueOf(v)
	}
	out := reflected(receiver).MethodByName(name).Call(collect(args, reflected))[0]
	if out.CanInt() && out.Type() != reflect.TypeFor[time.Duration]() {
		return int(out.Int()) // a month or weekday too
	}
	return out.Interface()
}
