package reference

// These are stored in an index, so a change to one needs a new [Version].
const (
	// k1 and lengthShare are BM25's k1 and b.
	k1, lengthShare = 1.5, 0.5

	// The weights of the fields. A passage's text weighs 1, and its first sentence counts once more as the summary.
	nameWeight      = 3.0
	headingWeight   = 2.5
	contextWeight   = 1.0
	signatureWeight = 0.8
	summaryWeight   = 0.8
	fileWeight      = 0.6
	membersWeight   = 0.1
	// laterNameShare is how much of its entry's name a passage has that is not the first.
	laterNameShare = 0.3
	// splitShare is what the words count for that a name such as maxsize runs together.
	splitShare = 0.6
	// partShare is what a part of an identifier counts for in prose.
	partShare = 0.8

	// passageSize is the length in bytes from which a text is cut, and usualWords the words in a usual passage.
	passageSize, usualWords = 500, 50

	// A name gains mentionLift for each unit of the logarithm of its mentions, up to maxMentions units.
	// A mention in a document counts as 1.
	mentionLift, maxMentions, commentMention = 0.12, 2.5, 0.3
)

// These weigh a question's words.
const (
	synonymWorth, spellingWorth = 0.6, 0.9
	// fillerShare is for a word that every question has, and queryPartShare for a part of an identifier.
	fillerShare, queryPartShare = 0.5, 0.3
	// furtherTermShare is what a passage gets for a word's other terms, besides its best one.
	furtherTermShare = 0.6
	// repeatFactor lowers a candidate for each better one of the same name.
	repeatFactor = 0.55
	// olderFactor lowers what a package keeps of an earlier major version.
	olderFactor = 0.5
	// otherFolderFactor lowers the rest of a Go module, when the caller asked about one package in it.
	otherFolderFactor = 0.6
)

// These shape an answer. Sizes are in characters.
const (
	// answerSize is what the paths, headings and snippets of an answer fill: about 1,200 tokens.
	answerSize = 4800
	// answerHits bounds the hits of such an answer, since each has field names besides.
	answerHits = 20
	// The first snippet has firstSize. Each next one has taper times as much, down to leastSize.
	firstSize, taper, leastSize = 680.0, 0.72, 140
	// briefRoom is the end of an answer that goes to lines of about briefSize.
	briefRoom, briefSize = 2600, 55
)
