{# From the Unicode Character Database, for engines that have no NFC of their own. #}

{# `mark:pairs`, with commas between. Each pair is a letter and the one letter that NFC makes of it and the mark. #}
{% macro prata_compositions() %}
    {{ return(
        '\u0300:AÀEÈIÌNǸOÒUÙWẀYỲaàeèiìnǹoòuùwẁyỳ\u00a8\u1fedÂẦÊỀÔỒÜǛâầêềôồüǜĂẰăằĒḔēḕŌṐōṑƠỜơờƯỪưừΑᾺΕῈΗῊΙῚΟῸΥῪΩῺαὰεὲηὴιὶοὸ'
        ~ 'υὺωὼϊῒϋῢЕЀИЍеѐиѝἀἂἁἃἈἊἉἋἐἒἑἓἘἚἙἛἠἢἡἣἨἪἩἫἰἲἱἳἸἺἹἻὀὂὁὃὈὊὉὋὐὒὑὓὙὛὠὢὡὣὨὪὩὫᾀᾂᾁᾃᾈᾊᾉᾋᾐᾒᾑᾓᾘᾚᾙᾛᾠᾢᾡᾣᾨᾪᾩᾫᾳᾲ\u1fbf\u1fcdῃῂῳῲ'
        ~ '\u1ffe\u1fdd,\u0301:AÁCĆEÉGǴIÍKḰLĹMḾNŃOÓPṔRŔSŚUÚWẂYÝZŹaácćeégǵiíkḱlĺmḿnńoópṕrŕsśuúwẃyýzź\u00a8\u0385ÂẤÅǺÆǼÇḈÊẾÏḮ'
        ~ 'ÔỐÕṌØǾÜǗâấåǻæǽçḉêếïḯôốõṍøǿüǘĂẮăắĒḖēḗŌṒōṓŨṸũṹƠỚơớƯỨưứΑΆΕΈΗΉΙΊΟΌΥΎΩΏαάεέηήιίοόυύωώϊΐϋΰϒϓГЃКЌгѓкќἀἄἁἅἈἌἉἍἐἔἑἕἘἜἙἝἠἤ'
        ~ 'ἡἥἨἬἩἭἰἴἱἵἸἼἹἽὀὄὁὅὈὌὉὍὐὔὑὕὙὝὠὤὡὥὨὬὩὭᾀᾄᾁᾅᾈᾌᾉᾍᾐᾔᾑᾕᾘᾜᾙᾝᾠᾤᾡᾥᾨᾬᾩᾭᾳᾴ\u1fbf\u1fceῃῄῳῴ\u1ffe\u1fde,\u0302:AÂCĈEÊGĜHĤIÎJĴ'
        ~ 'OÔSŜUÛWŴYŶZẐaâcĉeêgĝhĥiîjĵoôsŝuûwŵyŷzẑẠẬạậẸỆẹệỌỘọộ,\u0303:AÃEẼIĨNÑOÕUŨVṼYỸaãeẽiĩnñoõuũvṽyỹÂẪÊỄÔỖâẫêễôỗĂẴăẵƠỠơỡƯỮ'
        ~ 'ưữ,\u0304:AĀEĒGḠIĪOŌUŪYȲaāeēgḡiīoōuūyȳÄǞÆǢÕȬÖȪÜǕäǟæǣõȭöȫüǖǪǬǫǭȦǠȧǡȮȰȯȱΑᾹΙῙΥῩαᾱιῑυῡИӢУӮиӣуӯḶḸḷḹṚṜṛṝ,\u0306:AĂEĔGĞ'
        ~ 'IĬOŎUŬaăeĕgğiĭoŏuŭȨḜȩḝΑᾸΙῘΥῨαᾰιῐυῠАӐЕӖЖӁИЙУЎаӑеӗжӂийуўẠẶạặ,\u0307:AȦBḂCĊDḊEĖFḞGĠHḢIİMṀNṄOȮPṖRṘSṠTṪWẆXẊYẎZŻaȧbḃcċ'
        ~ 'dḋeėfḟgġhḣmṁnṅoȯpṗrṙsṡtṫwẇxẋyẏzżŚṤśṥŠṦšṧſẛṢṨṣṩ,\u0308:AÄEËHḦIÏOÖUÜWẄXẌYŸaäeëhḧiïoötẗuüwẅxẍyÿÕṎõṏŪṺūṻΙΪΥΫιϊυϋϒϔІЇ'
        ~ 'АӒЕЁЖӜЗӞИӤОӦУӰЧӴЫӸЭӬаӓеёжӝзӟиӥоӧуӱчӵыӹэӭіїӘӚәӛӨӪөӫ,\u0309:AẢEẺIỈOỎUỦYỶaảeẻiỉoỏuủyỷÂẨÊỂÔỔâẩêểôổĂẲăẳƠỞơởƯỬưử,'
        ~ '\u030a:AÅUŮaåuůwẘyẙ,\u030b:OŐUŰoőuűУӲуӳ,\u030c:AǍCČDĎEĚGǦHȞIǏKǨLĽNŇOǑRŘSŠTŤUǓZŽaǎcčdďeěgǧhȟiǐjǰkǩlľnňoǒrřsštťuǔ'
        ~ 'zžÜǙüǚƷǮʒǯ,\u030f:AȀEȄIȈOȌRȐUȔaȁeȅiȉoȍrȑuȕѴѶѵѷ,\u0311:AȂEȆIȊOȎRȒUȖaȃeȇiȋoȏrȓuȗ,\u0313:ΑἈΕἘΗἨΙἸΟὈΩὨαἀεἐηἠιἰοὀρῤυὐ'
        ~ 'ωὠᾳᾀᾼᾈῃᾐῌᾘῳᾠῼᾨ,\u0314:ΑἉΕἙΗἩΙἹΟὉΡῬΥὙΩὩαἁεἑηἡιἱοὁρῥυὑωὡᾳᾁᾼᾉῃᾑῌᾙῳᾡῼᾩ,\u031b:OƠUƯoơuưÒỜÓỚÕỠÙỪÚỨòờóớõỡùừúứŨỮũữỌỢọợỎỞ'
        ~ 'ỏởỤỰụựỦỬủử,\u0323:AẠBḄDḌEẸHḤIỊKḲLḶMṂNṆOỌRṚSṢTṬUỤVṾWẈYỴZẒaạbḅdḍeẹhḥiịkḳlḷmṃnṇoọrṛsṣtṭuụvṿwẉyỵzẓÂẬÊỆÔỘâậêệôộĂẶăặƠỢ'
        ~ 'ơợƯỰưựṠṨṡṩ,\u0324:UṲuṳ,\u0325:AḀaḁ,\u0326:SȘTȚsștț,\u0327:CÇDḐEȨGĢHḨKĶLĻNŅRŖSŞTŢcçdḑeȩgģhḩkķlļnņrŗsştţĆḈćḉĔḜĕḝ,'
        ~ '\u0328:AĄEĘIĮOǪUŲaąeęiįoǫuųŌǬōǭ,\u032d:DḒEḘLḼNṊTṰUṶdḓeḙlḽnṋtṱuṷ,\u032e:HḪhḫ,\u0330:EḚIḬUṴeḛiḭuṵ,\u0331:BḆDḎKḴLḺ'
        ~ 'NṈRṞTṮZẔbḇdḏhẖkḵlḻnṉrṟtṯzẕ,\u0338:<≮=≠>≯←↚→↛↔↮\u21d0\u21cd⇒⇏⇔⇎∃∄∈∉∋∌∣∤∥∦∼≁≃≄≅≇≈≉≍≭≡≢≤≰≥≱≲≴≳≵≶≸≷≹≺⊀≻⊁≼⋠≽⋡⊂⊄⊃⊅⊆⊈⊇⊉'
        ~ '⊑⋢⊒⋣⊢⊬⊨⊭⊩⊮⊫⊯⊲⋪⊳⋫⊴⋬⊵⋭,\u0342:\u00a8\u1fc1αᾶηῆιῖυῦωῶϊῗϋῧἀἆἁἇἈἎἉἏἠἦἡἧἨἮἩἯἰἶἱἷἸἾἹἿὐὖὑὗὙὟὠὦὡὧὨὮὩὯᾀᾆᾁᾇᾈᾎᾉᾏᾐᾖᾑᾗᾘᾞᾙᾟᾠᾦᾡᾧ'
        ~ 'ᾨᾮᾩᾯᾳᾷ\u1fbf\u1fcfῃῇῳῷ\u1ffe\u1fdf,\u0345:ΑᾼΗῌΩῼάᾴήῄαᾳηῃωῳώῴἀᾀἁᾁἂᾂἃᾃἄᾄἅᾅἆᾆἇᾇἈᾈἉᾉἊᾊἋᾋἌᾌἍᾍἎᾎἏᾏἠᾐἡᾑἢᾒἣᾓἤᾔἥᾕἦᾖἧᾗἨᾘἩᾙ'
        ~ 'ἪᾚἫᾛἬᾜἭᾝἮᾞἯᾟὠᾠὡᾡὢᾢὣᾣὤᾤὥᾥὦᾦὧᾧὨᾨὩᾩὪᾪὫᾫὬᾬὭᾭὮᾮὯᾯὰᾲὴῂὼῲᾶᾷῆῇῶῷ,\u0653:\u0627\u0622,\u0654:\u0627\u0623\u0648\u0624'
        ~ '\u064a\u0626\u06c1\u06c2\u06d2\u06d3\u06d5\u06c0,\u0655:\u0627\u0625,\u093c:नऩरऱळऴ,\u09be:\u09c7\u09cb,'
        ~ '\u09d7:\u09c7\u09cc,\u0b3e:\u0b47\u0b4b,\u0b56:\u0b47\u0b48,\u0b57:\u0b47\u0b4c,\u0bbe:\u0bc6\u0bca\u0bc7\u0bcb,'
        ~ '\u0bd7:ஒஔ\u0bc6\u0bcc,\u0c56:\u0c46\u0c48,\u0cc2:\u0cc6\u0cca,\u0cd5:\u0cbf\u0cc0\u0cc6\u0cc7\u0cca\u0ccb,'
        ~ '\u0cd6:\u0cc6\u0cc8,\u0d3e:\u0d46\u0d4a\u0d47\u0d4b,\u0d57:\u0d46\u0d4c,\u0dca:\u0dd9\u0dda\u0ddc\u0ddd,'
        ~ '\u0dcf:\u0dd9\u0ddc,\u0ddf:\u0dd9\u0dde,\u102e:ဥဦ,\u1b35:ᬅᬆᬇᬈᬉᬊᬋᬌᬍᬎᬑᬒ\u1b3a\u1b3b\u1b3c\u1b3d\u1b3e\u1b40'
        ~ '\u1b3f\u1b41\u1b42\u1b43,\u3099:うゔかがきぎくぐけげこごさざしじすずせぜそぞただちぢつづてでとどはばひびふぶへべほぼゝゞウヴカガキギクグケゲコゴサザシジスズセゼソゾタダチヂツヅテデトドハバヒビ'
        ~ 'フブヘベホボワヷヰヸヱヹヲヺヽヾ,\u309a:はぱひぴふぷへぺほぽハパヒピフプヘペホポ'
    ) }}
{% endmacro %}

{# The characters that NFC swaps for one other, and those others. #}
{% macro prata_singletons() %}
    {{ return([
        '\u0340\u0341\u0343\u0374\u037e\u0387\u1f71\u1f73\u1f75\u1f77\u1f79\u1f7b\u1f7d\u1fbb\u1fbe\u1fc9\u1fcb\u1fd3'
        ~ '\u1fdb\u1fe3\u1feb\u1fee\u1fef\u1ff9\u1ffb\u1ffd\u2126\u212a\u212b\u2329\u232a',
        '\u0300\u0301\u0313\u02b9\u003b\u00b7\u03ac\u03ad\u03ae\u03af\u03cc\u03cd\u03ce\u0386\u03b9\u0388\u0389\u0390'
        ~ '\u038a\u03b0\u038e\u0385\u0060\u038c\u038f\u00b4\u03a9\u004b\u00c5\u3008\u3009',
    ]) }}
{% endmacro %}
