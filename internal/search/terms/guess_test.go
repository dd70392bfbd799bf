package terms

import (
	"slices"
	"testing"
)

func TestGuesser(t *testing.T) {
	const english, german = "You can return the parcel within a month of the order.", "Das Paket wird am Montag mit der Post an Sie geschickt."
	for _, c := range []struct {
		known, want string
		texts       []string
	}{
		{"", "de", []string{german}},
		{"de", "", []string{german}},
		{"de", "en", []string{english, german}},
		{"ru", "", []string{english}},
		{"en", "de", []string{english, german}},
		{"", "de", slices.Concat(slices.Repeat([]string{english}, 1000), slices.Repeat([]string{german}, 1000))},
		{"", "", append(slices.Repeat([]string{english}, 20), german)},
		{"", "es", []string{"El paquete se envía el lunes por la mañana y llega en dos días a su casa."}},
		{"", "fr", []string{"Le colis est envoyé le lundi et il arrive chez vous dans la semaine."}},
		{"", "it", []string{"Il pacco viene spedito il lunedì e arriva nella settimana con un corriere."}},
		{"", "pt", []string{"O pacote é enviado na segunda e chega em dois dias com uma nota da loja."}},
		{"", "nl", []string{"Het pakket wordt op maandag met de post naar uw huis gestuurd."}},
		{"", "sv", []string{"Paketet skickas på måndag och det är inte dyrt att få det till dörren."}},
		{"de", "ru", []string{"Посылку можно забрать в пункте выдачи или получить на дом, если вы не против."}},
		{"", "", nil},
		{"", "", []string{english, "Flights to Los Angeles, Las Vegas, El Paso and La Paz are on sale."}},
		{"", "", []string{"退货运费由买家承担。", "返品を承ります。"}},
		{"", "", []string{"for el in os.walk(de): en = la(el); del en", "var el = de.get(un); if (el) { su(el, en) }"}},
		{"", "", []string{"de, en, es, it, no, da, se, el, la"}},
		{"", "", []string{"Посилку можна забрати на пошті, але не в неділю і не після того, як ми за нею прийдемо."}},
		{"", "", []string{"Paczka jest wysyłana do domu w poniedziałek, a na miejscu to nic nie kosztuje."}},
	} {
		var g Guesser
		for _, text := range c.texts {
			g.Add(text)
		}
		if got, name := g.Other(languageOf(t, c.known)); got != c.want || (name == "") != (got == "") {
			t.Errorf("%.80q with [%s] gives %q (%s), want %q", c.texts[:min(len(c.texts), 2)], c.known, got, name, c.want)
		}
	}
}
