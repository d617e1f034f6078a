from zxell_assets.demo.grammar import Grammar

# Things are feminine nouns, bodies masculine ones, and all begin with a consonant: no agreement, no elision.
GRAMMAR = Grammar(
    {
        "town": "[B|Ch|Cl|D|F|Gr|J|L|M|N|P|R|S|T|V][a|e|i|o|ou|au|é][l|m|nd|rb|ss|v|z][a|e|i|o|on|er]{ending}",
        "ending": "bourg; champ; court; fort; gnac; lieu; mont; nay; pré; rive; roche; val; ville; zac",
        "topic": "{building} {quality}; {building}",
        "quality": """centrale; flottante; provisoire; publique; historique; désaffectée; côtière; rénovée; municipale
            souterraine; saisonnière; voisine; principale; régionale; du nord; du sud; en bois; du port""",
        "building": """passerelle; digue; bibliothèque; gare; clinique; piscine; fontaine; salle des fêtes; ferme; tour
            boulangerie; brasserie; piste cyclable; galerie; serre; crèche; scierie; caserne; patinoire; fromagerie
            ligne de tramway; médiathèque; cantine; jetée; route; chapelle""",
        "body": """conseil municipal; syndicat des eaux; comité des fêtes; service d'urbanisme; bureau du tourisme
            club d'aviron; collectif des locataires; centre météorologique; conservatoire; tribunal; cercle des arts
            groupement agricole; réseau de transport; conseil de quartier""",
        "actor": "le {body} de {town}; le {body} de {place}",
        "people": """riverains; techniciens; professeurs; commerçants; bénévoles; lycéens; pêcheurs; soignants
            jardiniers; visiteurs; charpentiers; musiciens; chercheurs; retraités; conducteurs; parents; vignerons""",
        "said": "déclaré; annoncé; confirmé; indiqué; souligné; expliqué; précisé; reconnu; estimé; rappelé; assuré",
        "done": """approuvé; reporté; examiné; critiqué; salué; financé; rejeté; défendu; contesté; proposé; réclamé
            abandonné; soutenu; présenté; modifié; publié""",
        "do": """réparer; rouvrir; reconstruire; repeindre; prolonger; vendre; moderniser; fermer; protéger; déplacer
            remplacer; nettoyer; louer; transformer; consolider; sécuriser""",
        "plan": """[un projet|une offre|une demande|une campagne] [pour|visant à] {do} la {subject}
            [le budget|le calendrier|le contrat|le permis|le devis] de la {subject}
            [une étude|un rapport|une pétition|une enquête] sur {matter} [à|autour de|près de] {town}""",
        "matter": """la circulation; les loyers; la qualité de l'eau; le bruit; le tourisme; les crues; les salaires
            le stationnement; le recyclage; la pollution; le logement; les oiseaux; les tarifs; l'énergie""",
        "cause": """de fortes pluies; une pénurie de bois; la hausse des coûts; une longue grève; un épais brouillard
            un gel précoce; un litige; des vents violents; une panne de courant; la sécheresse; les grandes marées""",
        "day": "lundi; mardi; mercredi; jeudi; vendredi; samedi; dimanche",
        "month": "janvier; février; mars; avril; mai; juin; juillet; août; septembre; octobre; novembre; décembre",
        "when": """{day} [matin|après-midi|soir|dernier]; le {2-28} {month}; [début|fin] {month}
            après {2-40} [jours|semaines|mois] de [débats|travaux|retard]; peu [avant|après] {6-22} heures""",
        "soon": "d'ici {month}; sous {2-30} [jours|semaines|mois]; avant [le printemps|l'été|l'automne|l'hiver]",
        "about": "près de; plus de; moins de; pas loin de; quelque; presque",
        "sum": "{2-95} millions de couronnes; {12-980} 000 couronnes",
        "view": """trop cher; un soulagement; difficile à expliquer; bon pour tout le monde; un simple début; une erreur
            mieux que prévu; un compromis honnête; loin d'être gagné; plutôt décevant; une belle surprise""",
        "clause": """{actor} [a|avait|aurait] {done} {plan}
            {about} {20-900} {people} [ont manifesté|ont attendu|se sont réunis] [devant|près de] la {topic}
            les travaux de la {subject} [pourraient|devraient|vont] [commencer|finir|reprendre] {soon}
            la {topic} de {town} [reste fermée|a souffert|tourne au ralenti] [après|depuis|avec] {cause}
            les dépenses pour {matter} ont [augmenté|baissé|progressé|reculé] de {2-48}[|,{1-9}] % à {town}
            la {subject} [coûtera|rapportera|demandera] {about} {sum}
            les {people} de {town} [veulent|espèrent|refusent de|proposent de] {do} leur {building}
            le nombre de {people} qui [fréquentent|visitent|longent] la {subject} a [doublé|chuté] en {2-12} ans""",
        "title": """{place} [veut|va|doit|espère] {do} sa {subject} {soon}
            à {place}, la {subject} [retardée|menacée|fermée] par {cause}
            {20-900} {people} [défendent|découvrent|réclament] la {subject} de {place}""",
        "sentence": """{when}, {actor} a {done} {plan}.
            {actor} a {said} {when} que {clause}.
            {clause}, [tandis que|alors que|mais|et] {clause}, a {said} {actor}.
            [selon|d'après|pour] {actor}, {clause}.
            « C'est [vraiment|surtout|sans doute] {view} », a {said} l'un des {20-400} {people} venus de {town}.
            [malgré|après|avec] {cause} à {town}, {clause}.
            [construite|ouverte|fondée] en {1820-2015}, la {topic} de {town} [accueille|emploie] {15-950} {people}.
            [cependant|par ailleurs|en revanche|de son côté|pourtant], {actor} a {done} {plan} {when}.
            si les {people} de {town} [acceptent|paient|insistent], {actor} fera {do} la {subject} {soon}.
            sur {90-990} {people} [interrogés|consultés] à {town}, {11-89} % [jugent|pensent] que c'est {view}.
            {town} a [battu|dominé|devancé] {place} de {2-9} [buts|points] {when}, devant {80-990} {people}.
            [on ignore|personne ne sait|beaucoup se demandent] pourquoi {actor} a {done} {plan}.""",
    }
)
