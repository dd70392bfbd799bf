package rank

// Tuned holds every constant of the ranking that was chosen on data. Only the
// tests that choose them write to it. docs/reference/ranking.md explains each.
var Tuned = struct {
	// Words.
	Saturation   float64 // BM25's k1
	LightWeight  float64 // of a word that says little, and of a pair with a particle
	LightMissing float64 // the share of that weight that such a word costs if it is missing
	UnseenWeight float64 // the share of its weight that a term keeps if a small collection lacks it
	WordsPerTerm float64 // how many words a Chinese character or pair counts as
	MinWords     float64 // a shorter query is as easy to match as one of this length
	WordsGain    float64 // brings a match by words that just answers a query to a strength of 1

	// The weight of a heading that is worded as the query is: in a chunk's strength, and in its place without a model.
	HeadingStrength, HeadingOrder float64

	// Meaning.
	NearerShare  float64 // of a chunk's cosine, that comes from the nearer of its text and its heading
	MeaningGain  float64 // brings a match by meaning that just answers a query to a strength of 1
	FamiliarLoss float64 // the share of that gain that is lost if the collection has all of the query's words

	// The weight of words in the order of chunks, where no chunk leads by them and where one leads alone.
	NoLeadWeight, LeadWeight float64

	// Memory.
	MemoryWeight    float64 // of words in the order of memories
	NeighbourShare  float64 // of a term, that a turn gets from a turn near it
	ThreadShare     float64 // of the best match in its thread, that a turn gets
	DateGain        float64 // for a turn whose date is all that the query says
	LengthPower     float64 // of a turn's relative length
	QuestionPenalty float64 // for a turn that ends in a question
	SpeakerPenalty  float64 // for a turn by another speaker than the query names
}{
	Saturation: 0.8, LightWeight: 0.5, LightMissing: 0.3, UnseenWeight: 0.2, WordsPerTerm: 0.155, MinWords: 2, WordsGain: 1.05,
	HeadingStrength: 0.55, HeadingOrder: 1.4,
	NearerShare: 0.85, MeaningGain: 2.4, FamiliarLoss: 0.45,
	NoLeadWeight: 0.09, LeadWeight: 0.43,
	MemoryWeight: 0.35, NeighbourShare: 0.55, ThreadShare: 0.5, DateGain: 6, LengthPower: 0.08, QuestionPenalty: 0.15, SpeakerPenalty: 0.33,
}
