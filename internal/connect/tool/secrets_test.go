package tool_test

import (
	"testing"

	"github.com/graphrun/graphrun/internal/connect/tool"
)

func TestSettingsPassAndSecretsAreHidden(t *testing.T) {
	const everywhere, inItsOwnTool, nowhere = "everywhere", "in its own tool", "nowhere"
	for want, variables := range map[string][]tool.Variable{
		nowhere: {
			{Name: "OPENAI_API_KEY", Value: "test"}, {Name: "OPENAI_API_KEY", Value: "EMPTY"}, {Name: "SHOP_KEY", Value: "1234"},
			{Name: "FISCAL_YEAR", Value: "2024"}, {Name: "ACCOUNT", Value: "123456789012"}, {Name: "SINCE", Value: "2024-01-31"},
			{Name: "REGION", Value: "eu-west-1"}, {Name: "STAGE", Value: "production"}, {Name: "CITY", Value: "北京市朝阳区"},
			{Name: "COMPANY", Value: "DataWorks & Söhne Ltd"}, {Name: "API", Value: "https://shop.example.com/v2"}, {Name: "SHIPPING", Value: "next-day"},
			{Name: "CREDIT_LIMIT", Value: "1500.00"}, {Name: "PASS_MARK", Value: "0.75"}, {Name: "PASSENGERS", Value: "1200"}, {Name: "MAX_TOKENS", Value: "10000000"},
			{Name: "SORT_KEY", Value: "created_at"}, {Name: "AUTHOR", Value: "Ann Lee"}, {Name: "KEYWORDS", Value: "red shoes"}, {Name: "SESSION_NAME", Value: "spring sale"},
		},
		inItsOwnTool: {
			{Name: "DB_PASSWORD", Value: "tiger"}, {Name: "CARD_PIN", Value: "4821"}, {Name: "SHOP", Value: "swordfish", Key: "Authorization"},
		},
		everywhere: {
			{Name: "DB_PASSWORD", Value: "hunter2"}, {Name: "SHOP_KEY", Value: "shop-key"}, {Name: "SHOP_TOKEN", Value: "8944100030123456"},
			{Name: "SHOP", Value: "sk_live_4eC39HqLyj"}, {Name: "SHOP", Value: "open-sesame", Key: "X-Api-Key"}, {Name: "CRM", Value: "qWzXrTvBnMkLpOiU"},
			{Name: "PGPASSWORD", Value: "open sesame"}, {Name: "DB_PASS", Value: "open-sesame"}, {Name: "shopApiKey", Value: "shop-key"}, {Name: "MNEMONIC", Value: "red shoes"},
			{Name: "DATABASE_URL", Value: "postgres://ann:tiger@db/app"}, {Name: "HOOK", Value: "https://hooks.example.com/T0/a8Xk2Lq9"},
		},
	} {
		for _, v := range variables {
			all, text, got := []tool.Variable{v}, `{"v": "`+v.Value+`"}`, nowhere
			if tool.NewSecrets(all, nil).Hide(text) != text {
				got = everywhere
			} else if tool.NewSecrets(all, all).Hide(text) != text {
				got = inItsOwnTool
			}
			if got != want {
				t.Errorf("%s=%s is hidden %s, want %s", v.Name, v.Value, got, want)
			}
		}
	}
}

func TestAPasswordThatIsAWordIsHiddenOnlyWhole(t *testing.T) {
	r := newRig(t, `stdin: 'latest test a\ntest', env: {P: "${env.PASSWORD}"}, command: [SELF, echo]`, map[string]string{"PASSWORD": "test"})
	equal(t, r.call(args{}), `[]latest [redacted] a\n[redacted]`)
}
