//nolint:misspell // these words are not English
package terms

// The words with which people ask, in small letters, and with ss for ß and е for ё. Stop-word lists are made for
// documents, and lack most of them. Where a language has no such list in a library, its fillers are here too.

var arabicWords = wordLists{
	filler:        `في من على إلى الى عن مع أن ان إن أو او و هو هي هذا هذه ذلك تلك التي الذي كان كانت لا لم لن قد كل بعد قبل عند بين`,
	interrogative: `ما ماذا كيف متى أين اين لماذا هل كم أي اي ماهي ماهو فضلك رجاء`,
	personal:      `أنا انا نحن مرحبا شكرا`,
	light:         `أريد اريد أحتاج احتاج يمكن يمكنني أستطيع استطيع ممكن لديكم لدي يجب معرفة الحصول`,
}

var danishWords = wordLists{
	filler: `af alle at blev blive bliver da de dem den denne der deres det dette dig din dine disse dit du efter eller en end er et for
		fra ham han hans har havde have hende her hos hun hvis i ikke ind jer jeres kan kunne man med meget men mig mod må når noget nogle og
		også om op os over på sig sin skal skulle som så til ud under var ved vil ville være været`,
	interrogative: `hvad hvem hvilke hvilken hvilket hvor hvordan hvorfor hvornår venligst`,
	personal:      `jeg min mit mine vi vores hej tak`,
	light:         `brug bruge finde findes få får gerne gør gøre hjælp lang længe mange muligt tager vide`,
}

var dutchWords = wordLists{
	filler: `aan al alle als ben bent bij daar dan dat de deze die dit door dus een en er geen had haar heb hebben hebt heeft het hier hij
		hun in is je jouw jullie kan kun kunnen kunt maar mag me men met mij moet moeten na naar niet nog of om ons ook op over te tot u uit
		uw van voor waren was wel werd werden word worden wordt zal ze zich zij zijn zo zou zullen`,
	interrogative: `hoe hoeveel waar waarom wanneer wat welk welke wie alstublieft alsjeblieft`,
	personal:      `ik mijn wij we onze hallo hoi bedankt`,
	light:         `doe doen duurt gebruiken graag hulp krijg krijgen lang maken mogelijk nodig vind vinden vraag werkt weten wil willen`,
}

var finnishWords = wordLists{
	filler: `ei eivät en että he hän hänen ja jo joka jos jotka kanssa kuin kun mukaan mutta myös ne niin nämä oli olivat olla olen ollut on
		ovat se sekä sen siitä sinun sinä sitä tai te teidän teillä tämä tämän vai vain voi voin voidaan voit`,
	interrogative: `kuinka kuka miksi mikä milloin millä mihin missä mistä miten mitkä mitä onko paljonko saanko voiko voinko voitteko`,
	personal:      `minä minun minulla me meidän hei moi kiitos`,
	light:         `apua haluaisin haluan kauan kestää löydän mahdollista monta paljon pitää saa saada saan tarvitsen tehdä teen tietää toimii`,
}

var frenchWords = wordLists{
	filler: `a à y alors après aussi autre avant avoir ça ceci cela celle celui cet cette chaque chez comme dois doit donc dont elles entre
		être faut ils leurs lors ni peut peuvent peux plus pourrais pourriez pouvez puis sans si sous tous tout toute toutes très vers`,
	interrogative: `combien comment où pourquoi quand quel quelle quelles quels quoi lequel laquelle plaît svp`,
	personal:      `je mon ma mes nous notre bonjour bonsoir salut merci`,
	light: `aide aimerais besoin dire faire fais fait fonctionne longtemps marche obtenir possible prend question savoir souhaite temps trouve
		trouver utiliser veux voudrais été`,
}

var germanWords = wordLists{
	filler: `ab aber alle als also am an auch auf aus bei beim bin bis bist da damit dann darf das dass dein deine dem den denn der deren des
		dessen dich die dies diese diesem diesen dieser dieses dir doch du durch ein eine einem einen einer eines er es etwas euch euer eure
		für gegen habe haben habt hast hat hatte hatten ihm ihn ihnen ihr ihre ihrem ihren ihrer im in ins ist kann kannst kein keine keinen
		können könnt könnte könnten man mich mir mit muss müssen nach nicht noch nur ob oder ohne schon sehr sein seine seinem seinen seiner
		seit sich sie sind so soll sollte sowie über um und uns unter viel viele vom von vor während war waren wenn werde werden wird worden
		wurde wurden würde zu zum zur zwischen`,
	interrogative: `wann warum was welche welchem welchen welcher welches wem wen wer weshalb wessen wie wieso wieviel wieviele wo wobei
		wodurch wofür woher wohin womit woran worauf woraus worin worum wovon wozu bitte`,
	personal: `ich mein meine meinem meinen meiner meines wir unser unsere hallo danke`,
	light: `art bedeutet bekomme bekommen bekommt benötige benutzen bieten bietet brauche brauchen dauert eigentlich erfahren erhalte erhalten
		erklären finde finden frage funktioniert geben genannt genau gerne hilfe info informationen mache möglichkeit nennt nutzen passiert
		sagen verwenden verwendet befinden befindet befand befanden bezeichnet gelten gilt handelt heissen hiess hiessen lauten lautet lautete
		liegt liegen fand fanden findet`,
}

var hungarianWords = wordLists{
	filler:        `a lehet kell tudok tudom önök`,
	interrogative: `hogyan hol honnan hova hány ki melyik mennyi mennyibe meddig mi miért mikor milyen mit kérem`,
	personal:      `én nekem szia üdvözlöm köszönöm`,
	light:         `kapok kaphatok kérdés lehetséges működik segítség szeretnék szeretném szükségem találom tudni`,
}

var irishWords = wordLists{
	filler: `a ach ag agam agat agus an ar as atá ba bhfuil bhí chun de den do don é faoi go gur i í iad ina is le leis liom mar na nach ní nó ó
		sa sé seo sí siad sibh sin tá tú`,
	interrogative: `cá cad cathain cé céard cén conas`,
	personal:      `mé mo muid`,
	light:         `féidir fháil mhaith mhéad`,
}

var italianWords = wordLists{
	filler: `a ad agli ai al alla alle allo anche avere avete c che ci con da dagli dai dal dalla dalle degli dei del della delle dello deve devo
		di e è ed era erano essere fra fu gli ha hai hanno ho i il in la le lei lo loro lui ma mi molto ne negli nei nel nella nelle nello non o
		per più posso possono potete può quella quello questa queste questi questo se si sia siete sono stata su sua sue sugli sui sul sulla
		sulle suo suoi ti tra tu tua tuo tutti tutto un una uno vi viene voi vostra vostro`,
	interrogative: `chi come cosa dove perché qual quale quali quando quanta quante quanti quanto favore`,
	personal:      `io mio mia miei mie noi nostro nostra ciao buongiorno salve grazie`,
	light:         `aiuto bisogno domanda faccio fare funziona ottenere possibile sapere serve stato tempo trovare trovo usare voglio vorrei vuole`,
}

var norwegianWords = wordLists{
	filler:        `i må`,
	interrogative: `hva hvem hvilke hvilken hvilket hvor hvordan hvorfor når vennligst`,
	personal:      `jeg min mitt mine vi hei takk`,
	light:         `bruke finne finner finnes få får gjerne gjør gjøre hjelp lang lenge mulig mye tar trenger vite ønsker`,
}

var portugueseWords = wordLists{
	filler: `a à ao aos as às até com da das de deve devo do dos e é ela elas ele eles em entre era essa esse esta está estão este foi foram há
		isso isto já lhe mais mas me muito na nas não no nos num numa o os ou para pela pelas pelo pelos pode podem por posso que são se sem ser
		será seu seus sobre sua suas também tem têm tenho ter um uma umas uns você vocês`,
	interrogative: `como onde porque quais qual quando quanta quantas quanto quantos quem favor`,
	personal:      `eu meu meus minha minhas nosso nossa olá oi obrigado obrigada`,
	light:         `ajuda consigo demora encontrar encontro faço faz fazer funciona gostaria obter pergunta possível preciso quero saber tempo usar`,
}

var romanianWords = wordLists{
	filler: `a această acest aceasta acesta ai al ale am ar are au aveți ca că cea cel cu dacă dar de despre din după e ea ei el este fi fost
		fără iar îl îmi în între la le lor lui mai mă ne nu o pe pentru poate pot prin puteți sa să sau se și sunt trebuie un unei unui va vă`,
	interrogative: `care când cât câte câți ce cine cum unde rog`,
	personal:      `eu meu mea mele noi bună salut mulțumesc`,
	light:         `ajutor aș doresc durează fac face funcționează găsesc nevoie obțin posibil primesc timp vrea vreau`,
}

var russianWords = wordLists{
	filler: `было ваш ваша ваше ваши должен должна его ее которая которого которое которой котором которые который которых могу могут можете
		нам нужен нужна нужно нужны оно своего своей своих свой также это этих является являются`,
	interrogative: `где зачем как какая какие каким какими каких каков какова каково каковы какого какое какой каком какому какую кем когда кого
		кому кто куда откуда почему сколько чего чей чем чему что чьи чья пожалуйста подскажите расскажите скажите`,
	personal: `я мой моя мое мои моего моей мою мы наш здравствуйте привет спасибо`,
	light: `вопрос возможно время делать долго именно информация использовать называется называют найти образом означает получить помогите
		помощь работает сделать способ узнать хотел хотела хочу должны звали зовут называлась называлось назывался называются находится находятся рода тип вид
		порядок правила условия`,
}

var spanishWords = wordLists{
	filler:        `a e o u y cada debe debo podría puede pueden puedes puedo ser si sido usted ustedes`,
	interrogative: `cómo cuál cuáles cuándo cuánta cuántas cuánto cuántos dónde qué quién quiénes favor`,
	personal:      `yo mi mis nosotros hola gracias`,
	light: `ayuda conseguir encontrar encuentro estado estados funciona gustaría hace hacer hago necesito obtener posible pregunta quiero quisiera
		saber sentido tarda tiempo usar`,
}

var swedishWords = wordLists{
	filler:        `i måste ska`,
	interrogative: `hur när vad var varför vem vilka vilken vilket snälla`,
	personal:      `jag min mitt mina vi hej tack`,
	light:         `använda behöver finns fungerar få får gärna gör göra hitta hittar hjälp lång länge många möjligt tar veta vill`,
}

var tamilWords = wordLists{
	filler:        `அது அந்த அல்லது ஆனால் இது இந்த உங்கள் உள்ள உள்ளது என்று ஒரு மற்றும் மேலும் முடியும் வேண்டும்`,
	interrogative: `எங்கே எத்தனை எது எந்த எப்படி எப்போது எவ்வளவு எவ்வாறு என்ன ஏன் யார் முடியுமா தயவுசெய்து`,
	personal:      `நான் என் எனது எனக்கு நாங்கள் வணக்கம் நன்றி`,
}

var turkishWords = wordLists{
	filler: `ama bana beni bir bu bunu çok da daha de değil diye en gibi göre her için ile ise kadar ki o olan olarak önce sen siz sizin sonra şu
		tüm var ve veya ya yok`,
	interrogative: `hangi kaç kim mi mı mu mü midir mıdır miyim mıyım misiniz mısınız musunuz nasıl ne neden nedir nelerdir nerede nereden
		nereye niçin lütfen`,
	personal: `ben benim biz bizim merhaba selam teşekkürler`,
	light: `alabilir alabilirim bilgi bulabilirim edebilir edebilirim ederim edilir etmek gerekir gerekiyor istiyorum lazım mümkün olur sürer
		yapabilirim yapılır yapmak yardım zaman`,
}
