from zxell_assets.demo.grammar import Grammar

# Things are feminine nouns and bodies masculine ones, so that one article fits every choice.
GRAMMAR = Grammar(
    {
        "town": "[Br|D|F|Gr|H|Kl|L|M|N|Pf|R|Schw|T|W|Z][a|e|i|o|u|ä|ö|ü][l|m|nk|rb|tz|ff][el|en|er|is|ing]{ending}",
        "ending": "bach; brück; burg; dorf; feld; furt; hausen; heim; kirchen; rode; stedt; tal; walde; weiler",
        "topic": "{quality} {building}; {building}",
        "quality": """neue; alte; nördliche; südliche; zentrale; schwimmende; hölzerne; öffentliche; historische
            stillgelegte; sanierte; zweite; städtische; östliche; westliche; kleinere; geplante; beliebte""",
        "building": """Brücke; Schleuse; Bücherei; Markthalle; Bahnstrecke; Schule; Klinik; Sternwarte; Fähre; Mühle
            Schwimmhalle; Bühne; Talsperre; Straßenbahn; Bäckerei; Brauerei; Turnhalle; Galerie; Kläranlage; Werft
            Seilbahn; Gärtnerei; Uferstraße; Jugendherberge; Feuerwache; Molkerei""",
        "body": """Stadtrat; Hafenverband; Wasserversorger; Gewerbeverein; Bauausschuss; Förderkreis; Bauernverband
            Verkehrsverbund; Wetterdienst; Elternbeirat; Mieterbund; Ruderclub; Heimatverein; Rechnungshof; Kreistag""",
        "actor": "der {body} [von|in|aus] {town}; der {body} [von|in] {place}",
        "people": """Anwohner; Ingenieure; Lehrkräfte; Händler; Freiwillige; Studierende; Fischer; Pflegekräfte; Pendler
            Gärtner; Gäste; Handwerker; Musiker; Fachleute; Rentner; Autofahrer; Eltern; Imker""",
        "said": "sagte; erklärte; bestätigte; berichtete; betonte; meldete; schrieb; ergänzte; versicherte; verkündete",
        "done": """genehmigt; verschoben; geprüft; kritisiert; begrüßt; finanziert; abgelehnt; gelobt; verteidigt
            vorgeschlagen; besprochen; verlangt; verworfen; unterstützt; vorgestellt; überarbeitet""",
        "do": """reparieren; verbreitern; eröffnen; umbauen; streichen; dämmen; erweitern; verkaufen; modernisieren
            schließen; vermessen; schützen; verlegen; ersetzen; reinigen; verpachten""",
        "plan": """[den Zeitplan|den Entwurf|den Vertrag|das Budget|ein Angebot|einen Antrag] für die {subject}
            [eine Studie|einen Bericht|eine Umfrage|ein Gutachten] über {matter} [in|bei|rund um] {town}""",
        "matter": """den Verkehr; die Mieten; die Wasserqualität; den Lärm; den Tourismus; die Strompreise; die Löhne
            das Hochwasser; die Parkplätze; den Müll; die Luft; den Wohnungsbau; die Vogelwelt; die Fahrpreise""",
        "cause": """starken Regens; fehlenden Holzes; steigender Kosten; eines langen Streiks; dichten Nebels
            frühen Frosts; eines Rechtsstreits; heftiger Böen; eines Stromausfalls; einer defekten Pumpe""",
        "day": "Montag; Dienstag; Mittwoch; Donnerstag; Freitag; Samstag; Sonntag",
        "month": "Januar; Februar; März; April; Mai; Juni; Juli; August; September; Oktober; November; Dezember",
        "when": """am {day}[morgen|nachmittag|abend]; am {1-28}. {month}; [Anfang|Mitte|Ende] {month}
            nach {2-40} [Tagen|Wochen|Monaten]; kurz [vor|nach] {6-22} Uhr; am vergangenen {day}""",
        "soon": "bis {month}; binnen {2-30} [Tagen|Wochen|Monaten]; noch vor dem [Frühling|Sommer|Herbst|Winter]",
        "about": "etwa; fast; mehr als; mindestens; weniger als; rund; knapp; bis zu; gut",
        "sum": "{2-95} Millionen Kronen; {12-980}.000 Kronen",
        "view": """überfällig; viel zu teuer; eine Erleichterung; schwer zu erklären; gut für alle; nur ein Anfang
            ein Fehler; besser als erwartet; ein fairer Kompromiss; keineswegs sicher; ziemlich enttäuschend""",
        "clause": """{actor} {plan} {done} [hat|habe|hatte]
            {about} {20-900} {people} die {topic} [besucht|besichtigt|genutzt|besetzt] [haben|hätten]
            man die {subject} {soon} {do} [könne|wolle|müsse|werde]
            die {topic} in {town} wegen {cause} [geschlossen|gesperrt|leer|unerreichbar] [bleibt|war|sei]
            die Ausgaben für {matter} um {2-48}[|,{1-9}] Prozent [gestiegen|gesunken|gewachsen] [sind|seien]
            die {subject} {about} {sum} [kosten|einbringen|benötigen] [wird|dürfte|soll]
            {people} aus {town} ihre {building} [selbst|gemeinsam|bald|lieber] {do} [wollen|möchten|dürfen]""",
        "title": """{place} [will|soll|darf|muss] {subject} {soon} {do}
            {subject} in {place} wegen {cause} [gesperrt|verspätet|geschlossen]
            {20-900} {people} [fordern|besuchen|retten|feiern] {subject} in {place}""",
        "sentence": """{when} hat {actor} {plan} {done}.
            {actor} {said} {when}, dass {clause}.
            [weil|obwohl|da|nachdem] {clause}, [will|muss|kann] {actor} die {topic} {do}.
            [unklar|offen|umstritten|fraglich] [ist|bleibt] in {town}, [ob|warum] {clause}.
            „Das ist [wirklich|einfach|wohl|sicher] {view}“, {said} [eine Händlerin|ein Gast] aus {town} {when}.
            [wegen|trotz|infolge] {cause} [mussten|wollten] {20-900} {people} in {town} [warten|umkehren|helfen].
            die {topic} in {town} wurde {1820-2015} [gebaut|eröffnet] und [zählt|beschäftigt] {15-950} {people}.
            [inzwischen|allerdings|außerdem|dagegen|trotzdem|deshalb] hat {actor} {when} {plan} {done}.
            [wenn|falls|sobald] {people} aus {town} [zustimmen|zahlen|helfen], wird {actor} die {subject} {soon} {do}.
            [eine Umfrage|eine Zählung|ein Bericht] aus {town} [ergab|zeigte|belegt] {when}, dass {clause}.
            {town} [gewann|verlor] {when} mit {2-9} [Toren|Punkten] Abstand gegen {place}, {80-990} {people} sahen zu.
            dass {clause}, [finden|nennen] {11-89} Prozent der Befragten in {town} {view}.""",
    }
)
