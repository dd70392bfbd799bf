package terms

import (
	"slices"
	"testing"
)

func TestIdentifiersAndSymbols(t *testing.T) {
	check(t, []search{
		{"", "getOrder", "Call getOrderByNumber.", "Call getInvoice."},
		{"", "get order by number", "Call getOrderByNumber.", "Call getInvoice."},
		{"", "get_order", "Call GetOrderByNumber.", "Call get_invoice."},
		{"", "getOrderByNumber", "Call get_order_by_number.", "Call getInvoice."},
		{"", "getorder", "Call getOrder.", "Call getInvoice."},
		{"", "getOrder", "Call getorder.", "Call getInvoice."},
		{"", "CreateOrder", "Call CreateOrderItem.", "Call CreateInvoice."},
		{"", "server", "Start a newHTTPServer.", "Start a client."},
		{"", "order service", "The OrderService starts.", "The MailQueue starts."},
		{"", "retries", "Set MAX_RETRIES.", "Set MAX_SIZE."},
		{"", "Java", "We use Java.", "We use JavaScript."},
		{"", "WeChat", "Pay by wechat.", "Open a chat."},
		{"", "paypal", "Use PayPal.", "Pay by card."},
		{"", "C#", "Written in c#.", "Written in C++ and C and F#."},
		{"", "c++", "Needs C++17.", "Needs C# or C."},
		{"", "C", "Written in C.", "Written in C++ and C#."},
		{"", "csharp", "用C＃写的", "用C写的"},
		{"", "ｃ＃", "Written in C#.", "Written in C."},
		{"", "C++", "用Ｃ＋＋写的", "用Ｃ写的"},
		{"", "cpp", "Written in C++.", "Written in C."},
		{"", "C++", "A cpp file.", "A C file."},
		{"", "nodejs", "Use Node.js.", "Add a node."},
		{"", "Vue.js", "Use vuejs.", "Use React."},
		{"", ".NET", "Runs on ASP.NET.", "The net price."},
		{"de", "C#", "Geschrieben in C#.", "Geschrieben in C++."},
	})
}

func TestTheExactIdentifierComesFirst(t *testing.T) {
	for _, query := range []string{"getOrder", "GetOrder", "get_order"} {
		got := scoresIn(Language{}, query, "Call getOrder.", "Call getOrderByNumber.", "Get your order.", "Call cancelOrder.")
		if got[0] <= got[1] || got[1] <= got[2] || got[2] <= got[3] {
			t.Errorf("%q scores %.2f, which should fall", query, got)
		}
	}
}

func TestPartsAndSymbolsAreMarked(t *testing.T) {
	const text = "getOrderById in C++ or .NET"
	for query, want := range map[string][]Span{"getOrder": {{0, 8}}, "order": {{3, 8}}, "get_order_by_id": {{0, 12}}, "c++ dotnet": {{16, 19}, {23, 27}}} {
		if got := NewQuery(query, nil).Spans(text); !slices.Equal(got, want) {
			t.Errorf("%q marks %v, want %v", query, got, want)
		}
	}
}
