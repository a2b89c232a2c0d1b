{# Repaired, without invisible characters or no-break spaces, trimmed and NFC; null where `skip` holds.
   Plain Latin text is only trimmed. #}
{% macro prata_clean_text(text, skip=none) -%}
    {%- set invisible -%}
        \x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\x{34f}\x{61c}\x{180e}\x{200b}-\x{200f}\x{202a}-\x{202e}\x{2060}-\x{206f}\x{feff}
    {%- endset -%}
    {%- set edge = '[\\t\\n\\r\\x{2028}\\x{2029}' ~ prata_spaces() ~ invisible ~ ']+' -%}
    case {% if skip %}when {{ skip }} then null {% endif -%}
    when {{ prata_matches_latin(text) }}
    then case when {{ text }} like ' %' or {{ text }} like '% ' then trim({{ text }}) else {{ text }} end
    when {{ text }} is not null then {{ prata_nfc(prata_rewrite(
        prata_repair_double_encoding(text), [['^' ~ edge ~ '|' ~ edge ~ '$|[' ~ invisible ~ ']+', ''], [prata_no_break_spaces(), ' ']])) }} end
{%- endmacro %}


{# Every Unicode space but tabs and line breaks, as the inside of a character class. #}
{% macro prata_spaces() -%}
    \x20\xa0\x{1680}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}
{%- endmacro %}


{% macro prata_no_break_spaces() %}
    {{ return('[\xa0\u2007\u202f]') }}
{% endmacro %}


{# A contract's text as a literal that cleaned text can equal. #}
{% macro prata_clean_literal(text) %}
    {{ return(prata_literal(modules.re.sub(prata_no_break_spaces(), ' ', text))) }}
{% endmacro %}


{# Undoes UTF-8 that was read as cp1252 or Latin-1: each character of a garbled sequence is one of its bytes.
   Percent-encoding is how SQL gets at the bytes. #}
{% macro prata_repair_double_encoding(text) -%}
    {%- set cp1252 = '€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ' -%}
    {%- set latin1 = '\x80\x82\x83\x84\x85\x86\x87\x88\x89\x8a\x8b\x8c\x8e\x91\x92\x93\x94\x95\x96\x97\x98\x99\x9a\x9b\x9c\x9e\x9f' -%}
    {%- set byte = '[\\x80-\\xbf' ~ cp1252 ~ ']' -%}
    {%- set garbled = '(?s).*(?:(?:[ÂÃ]|[a-z][ÄÅ]|â[€‚„\\x80\\x82\\x84]|ï[»¿])%s|[ÄÅ]%s[a-z]).*' % (byte, byte) -%}
    {#- A word in capitals may truly end in Ã before a space or a sign: “IRMÃ”, AMANHÃ…, TUPÃ®. -#}
    {%- set innocent -%}
        (?:^|[ (])[“‘«][^”’»]*Ã[”’»]|ÇÃ|[A-Z]Ã[\xa0—]|[A-Z]{2}Ã(?:[®°»]|[…™’–](?:[^A-Z]|S?$|S ))
    {%- endset -%}
    {%- set bytes = prata_rewrite("url_encode(translate(%s, '%s', '%s'))" % (text, cp1252, latin1), [
        ['%C3%A([2F])%C2(%..)%C2', '%E\\1\\2'], ['%C3%8([2-5])%C2', '%C\\1']]) -%}
    case when {{ prata_matches(prata_rewrite(text, [[innocent, ' ']]), garbled) }}
    then translate(url_decode({{ bytes }}), '{{ latin1 }}', '{{ cp1252 }}') else {{ text }} end
{%- endmacro %}
