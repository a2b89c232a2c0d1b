{% macro prata_nfc(sql) %}
    {{ return(adapter.dispatch('prata_nfc')(sql)) }}
{% endmacro %}

{% macro default__prata_nfc(sql) -%}
    nfc_normalize({{ sql }})
{%- endmacro %}

{# Spark has no such function, so this composes Latin letters only: a mark at a time, from pairs of base and result. #}
{% macro spark__prata_nfc(sql) -%}
    {%- set pairs_by_mark = {
        '\u0327': 'CÇcçGĢgģKĶkķLĻlļNŅnņRŖrŗSŞsşTŢtţEȨeȩDḐdḑHḨhḩ',
        '\u0328': 'AĄaąEĘeęIĮiįUŲuųOǪoǫ',
        '\u031b': 'OƠoơUƯuư',
        '\u0323': 'BḄbḅDḌdḍHḤhḥKḲkḳLḶlḷMṂmṃNṆnṇRṚrṛSṢsṣTṬtṭVṾvṿWẈwẉZẒzẓAẠaạEẸeẹIỊiịOỌoọƠỢơợUỤuụƯỰưựYỴyỵ',
        '\u0324': 'UṲuṳ',
        '\u0325': 'AḀaḁ',
        '\u0326': 'SȘsșTȚtț',
        '\u032d': 'DḒdḓEḘeḙLḼlḽNṊnṋTṰtṱUṶuṷ',
        '\u032e': 'HḪhḫ',
        '\u0330': 'EḚeḛIḬiḭUṴuṵ',
        '\u0331': 'BḆbḇDḎdḏKḴkḵLḺlḻNṈnṉRṞrṟTṮtṯZẔzẕhẖ',
        '\u0302': 'AÂEÊIÎOÔUÛaâeêiîoôuûCĈcĉGĜgĝHĤhĥJĴjĵSŜsŝWŴwŵYŶyŷZẐzẑẠẬạậẸỆẹệỌỘọộ',
        '\u0306': 'AĂaăEĔeĕGĞgğIĬiĭOŎoŏUŬuŭȨḜȩḝẠẶạặ',
        '\u0308': 'AÄEËIÏOÖUÜaäeëiïoöuüyÿYŸHḦhḧÕṎõṏŪṺūṻWẄwẅXẌxẍtẗ',
        '\u030a': 'AÅaåUŮuůwẘyẙ',
        '\u0300': 'AÀEÈIÌOÒUÙaàeèiìoòuùÜǛüǜNǸnǹĒḔēḕŌṐōṑWẀwẁÂẦâầĂẰăằÊỀêềÔỒôồƠỜơờƯỪưừYỲyỳ',
        '\u0301': 'AÁEÉIÍOÓUÚYÝaáeéiíoóuúyýCĆcćLĹlĺNŃnńRŔrŕSŚsśZŹzźÜǗüǘGǴgǵÅǺåǻÆǼæǽØǾøǿÇḈçḉĒḖēḗÏḮïḯKḰkḱMḾmḿÕṌ'
            ~ 'õṍŌṒōṓPṔpṕŨṸũṹWẂwẃÂẤâấĂẮăắÊẾêếÔỐôốƠỚơớƯỨưứ',
        '\u0303': 'AÃNÑOÕaãnñoõIĨiĩUŨuũVṼvṽÂẪâẫĂẴăẵEẼeẽÊỄêễÔỖôỗƠỠơỡƯỮưữYỸyỹ',
        '\u0304': 'AĀaāEĒeēIĪiīOŌoōUŪuūÜǕüǖÄǞäǟȦǠȧǡÆǢæǣǪǬǫǭÖȪöȫÕȬõȭȮȰȯȱYȲyȳGḠgḡḶḸḷḹṚṜṛṝ',
        '\u0307': 'CĊcċEĖeėGĠgġIİZŻzżAȦaȧOȮoȯBḂbḃDḊdḋFḞfḟHḢhḣMṀmṁNṄnṅPṖpṗRṘrṙSṠsṡŚṤśṥŠṦšṧṢṨṣṩTṪtṫWẆwẇXẊxẋYẎyẏ'
            ~ 'ſẛ',
        '\u0309': 'AẢaảÂẨâẩĂẲăẳEẺeẻÊỂêểIỈiỉOỎoỏÔỔôổƠỞơởUỦuủƯỬưửYỶyỷ',
        '\u030b': 'OŐoőUŰuű',
        '\u030c': 'CČcčDĎdďEĚeěLĽlľNŇnňRŘrřSŠsšTŤtťZŽzžAǍaǎIǏiǐOǑoǒUǓuǔÜǙüǚGǦgǧKǨkǩƷǮʒǯjǰHȞhȟ',
        '\u030f': 'AȀaȁEȄeȅIȈiȉOȌoȍRȐrȑUȔuȕ',
        '\u0311': 'AȂaȃEȆeȇIȊiȋOȎoȏRȒrȓUȖuȗ',
    } -%}
    {%- set table -%}
        map({% for mark, pairs in pairs_by_mark.items() %}'{{ mark }}', '{{ pairs }}'{{ ', ' if not loop.last }}{% endfor %})
    {%- endset -%}
    aggregate(regexp_extract_all({{ sql }}, '(?s)[\\u0300-\\u036f]|[^\\u0300-\\u036f]+', 0), '', (done, piece) -> coalesce(
        concat(left(done, length(done) - 1), nullif(regexp_extract(
            concat(right(done, 1), try_element_at({{ table }}, piece)), '^(.)(?:..)*?\\1(.)', 2), '')),
        concat(done, piece)))
{%- endmacro %}
