from zxell_assets.demo.grammar import Grammar

GRAMMAR = Grammar(
    {
        "town": "[Br|C|D|F|Gl|H|K|L|M|N|P|Qu|R|St|T|V|W|Z][a|e|i|o|u][l|m|n|r|sk|v|zz][a|e|i|o|en|er]{ending}",
        "ending": "bury; combe; dale; fell; ford; haven; holt; mere; minster; mouth; stead; thorpe; wick; worth",
        "topic": "{quality} {building}; {building}",
        "quality": """new; old; northern; southern; central; floating; wooden; temporary; public; historic; disused
            coastal; restored; second; underground; municipal; seasonal; eastern; western; smaller""",
        "building": """bridge; harbour; library; market hall; railway station; lighthouse; school; hospital; museum
            wind farm; swimming pool; theatre; ferry terminal; reservoir; observatory; tram line; bakery; orchard
            cycle path; stadium; canal; greenhouse; clock tower; brewery; footpath; nursery; sawmill; gallery""",
        "body": """council; harbour board; water company; chamber of trade; planning office; fire service; museum trust
            farmers' union; transport authority; weather bureau; school board; tenants' association; rowing club
            heritage society; tourist office; audit committee; health department; choral society""",
        "actor": "the {body} of {town}; the {town} {body}; the {body} in {place}; {people} from {town}",
        "people": """residents; engineers; teachers; shopkeepers; volunteers; students; fishermen; nurses; commuters
            gardeners; visitors; carpenters; musicians; researchers; pensioners; drivers; parents; beekeepers""",
        "said": "said; announced; confirmed; reported; warned; argued; explained; noted; admitted; suggested; wrote",
        "did": """approved; postponed; inspected; criticised; welcomed; funded; reviewed; rejected; praised; defended
            questioned; proposed; discussed; requested; abandoned; supported; examined; presented""",
        "do": """repair; widen; reopen; rebuild; repaint; insulate; extend; sell; modernise; close; survey; protect
            relocate; drain; replace; clean; lease; enlarge""",
        "plan": """[a plan|an offer|a request|a proposal|a promise|a campaign] to {do} the {subject}
            the [budget|timetable|design|contract|permit|estimate] for [the {subject}|a {building} near {town}]
            a [study|report|petition|survey] [on|about] {matter} [in|around|near] {town}""",
        "matter": """traffic; rents; water quality; noise; tourism; fuel prices; flooding; parking; wages; recycling
            air pollution; housing; bird life; bus fares; energy use; child care; soil erosion; night shifts""",
        "cause": """heavy rain; a shortage of timber; rising costs; a long strike; thick fog; an early frost
            a legal dispute; strong winds; a power cut; the dry summer; a late delivery; a faulty pump; high tides""",
        "day": "Monday; Tuesday; Wednesday; Thursday; Friday; Saturday; Sunday",
        "month": "January; February; March; April; May; June; July; August; September; October; November; December",
        "when": """on {day} [morning|afternoon|evening|night]; on {1-28} {month}; [early|late] in {month}; last {day}
            after {2-40} [days|weeks|months] of [talks|debate|work|delay]; shortly [before|after] {2-11} o'clock""",
        "soon": "by {month}; within {2-30} [days|weeks|months]; before the [spring|summer|autumn|winter]; next {day}",
        "about": "about; nearly; more than; at least; fewer than; roughly; some; up to; just over",
        "sum": "{2-95} million crowns; {12-980},000 crowns",
        "change": "[rose|fell|grew|dropped|climbed|slipped] by {2-48}[|.{1-9}] per cent",
        "view": """overdue; too expensive; a relief; hard to explain; good for everyone; only a beginning; a mistake
            worth the wait; better than expected; a fair compromise; far from certain; rather disappointing""",
        "clause": """{actor} {did} {plan}
            {about} {20-900} {people} [gathered|waited|protested|met|celebrated] [outside|at|near] the {topic}
            work on the {subject} [could|should|will|may] [begin|end|resume|pause] {soon}
            {cause} [delayed|damaged|threatened|disrupted] the {topic} [in|at|outside] {town}
            [complaints about|spending on|interest in|concern over] {matter} {change} in {town}
            it [would|will|might] [cost|take] {about} {sum} to {do} the {topic}
            {people} in {town} [hoped|refused|agreed|offered|voted] to {do} their {building}
            the [road|path|track|route] from {place} to {town} [was|remained|stayed] [closed|open|busy|quiet]
            the number of {people} [using|visiting|passing] the {subject} {change}""",
        "title": """{place} [to|may|votes to|hopes to] {do} {subject} {soon}
            {place} {subject} [delayed|hit|saved|slowed] by {cause}
            {20-900} {people} [back|oppose|visit|question] {subject} in {place}""",
        "sentence": """{when}, {actor} {did} {plan}.
            {actor} {said} {when} that {clause}.
            {clause}, [while|although|but|and|whereas] {clause}, {actor} {said}.
            [according to|in the view of|in a letter from] {actor}, {clause}.
            “[This is|It is|We think it is|Frankly, it is] {view},” {said} one of the {20-400} {people} from {town}.
            [because of|despite|after|following] {cause} in {town}, {clause}.
            the {topic} in {town} was [built|opened|founded] in {1820-2015} and [serves|hosts] {15-950} {people}.
            [meanwhile|however|in addition|by contrast|even so|as a result], {actor} {did} {plan} {when}.
            [if|unless|once] {people} in {town} [agree|object|pay|help], {actor} will {do} the {subject} {soon}.
            of {90-990} {people} [polled|surveyed|asked] in {town}, {11-89} per cent [call it|find it] {view}.
            {town} [beat|lost to] {place} by {2-9} [goals|points] {when}, watched by {80-990} {people}.
            why {actor} {did} {plan} [remains unclear|was not explained|is still disputed|surprised many {people}].""",
    }
)
