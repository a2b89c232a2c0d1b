{#- Where the engine has no transactions, a run claims an entity in control.leases, and renews the claim as it goes.
    A claim expires by itself. One that is left behind with `is_writing` tells the next run to heal the entity. #}

{# Waits for the entity to be free. Returns the claims that dead runs left. #}
{% macro prata_take_lease(entity) %}
  {% if prata_has_transactions() %}{% do return([]) %}{% endif %}
  {% set lease = {'entity': entity, 'started_at': prata_now(), 'is_writing': false} %}
  {% for attempt in range(3600) %}
    {% if loop.first or not prata_claims_on(entity) | selectattr('is_live') | list %}
      {% do lease.update({'claims': 0, 'taken_at': prata_real_time()}) %}
      {% do prata_claim(lease) %}
      {% set others = prata_claims_on(entity) | rejectattr('is_own') | list %}
      {% if not others | selectattr('is_live') | list %}
        {% do model.update({'prata_lease': dict(lease, abandoned=others | length)}) %}
        {% do return(others) %}
      {% endif %}
      {% do adapter.execute('delete from ' ~ prata_own_claims(entity)) %}
    {% endif %}
    {% do log(entity.id ~ ': waiting for another run to end, or for its lease to expire', info=true) if loop.first %}
    {#- At random, so that two runs that gave way to each other do not meet again. #}
    {% do prata_sleep(range(1000, 3000) | random) %}
  {% endfor %}
  {% do prata_stop('Gave up waiting for another run to finish with ' ~ entity.id ~ '. Run again when it ends.') %}
{% endmacro %}

{# Called before each write. A run that was taken for dead in a long statement stops here. #}
{% macro prata_renew_lease(starts_writing=false) %}
  {% set lease = model.get('prata_lease') %}
  {% if not lease or not starts_writing and prata_real_time() < lease.renew_at %}{% do return(none) %}{% endif %}
  {% set expired_at = lease.expires_at %}
  {% do lease.update({'is_writing': lease.is_writing or starts_writing}) %}
  {% do prata_claim(lease) %}
  {% if prata_real_time() >= expired_at %}
    {% set claims = prata_claims_on(lease.entity) %}
    {% if (claims | selectattr('is_own') | list | length, claims | length) != (lease.claims, lease.claims + lease.abandoned) %}
      {% do prata_stop('Another run took over ' ~ lease.entity.id ~ ', as a statement outlasted the lease. Raise PRATA_LEASE_SECONDS.') %}
    {% endif %}
  {% endif %}
{% endmacro %}

{# The load's last write. It also clears the claims of the dead runs that this one has healed. #}
{% macro prata_release_lease(entity) %}
  {% set lease = model.get('prata_lease') %}
  {% if not lease %}{% do return(none) %}{% endif %}
  {% do prata_drop_staged(entity) %}
  {% do prata_execute('delete from ' ~ prata_table('control', 'leases') ~ ' where ' ~ entity.own_rows
    ~ ' and (holder = ' ~ prata_literal(invocation_id) ~ ' or expires_at <= ' ~ prata_timestamp(lease.taken_at) ~ ')') %}
  {% do model.pop('prata_lease') %}
{% endmacro %}

{# After a failure: the claims stay, for the next run to heal by, and keep nobody waiting. #}
{% macro prata_abandon_lease(entity) %}
  {% if prata_has_transactions() %}{% do return(none) %}{% endif %}
  {% if not prata_claims_on(entity) | rejectattr('is_own') | selectattr('is_live') | list %}{% do prata_drop_staged(entity) %}{% endif %}
  {% do prata_execute('update ' ~ prata_own_claims(entity, 'set expires_at = ' ~ prata_timestamp(prata_real_time()))) %}
{% endmacro %}

{% macro prata_claim(lease) %}
  {% set seconds = env_var('PRATA_LEASE_SECONDS', '') | int or 60 %}
  {% do lease.update({'claims': lease.claims + 1, 'renew_at': prata_real_time(seconds / 2), 'expires_at': prata_real_time(seconds)}) %}
  {% set claim = dict(lease, domain=lease.entity.domain, entity=lease.entity.name, holder=invocation_id, transformation_version=lease.entity.version) %}
  {% do adapter.execute(prata_insert_records_sql('control.leases', [claim])) %}
{% endmacro %}

{% macro prata_claims_on(entity) %}
  {% do return(prata_fetch(
    'select *, holder = ' ~ prata_literal(invocation_id) ~ ' as is_own, expires_at > ' ~ prata_timestamp(prata_real_time()) ~ ' as is_live'
    ~ ' from ' ~ prata_table('control', 'leases') ~ ' where ' ~ entity.own_rows
  )) %}
{% endmacro %}

{% macro prata_own_claims(entity, change='') -%}
  {{ prata_table('control', 'leases') }} {{ change }} where {{ entity.own_rows }} and holder = {{ prata_literal(invocation_id) }}
{%- endmacro %}

{# UTC, as text. A lease must expire even while `PRATA_NOW` stops the clock. #}
{% macro prata_real_time(seconds_ahead=0) %}
  {% set moment = modules.datetime.datetime.now(modules.pytz.utc) + modules.datetime.timedelta(seconds=seconds_ahead) %}
  {% do return(moment.replace(tzinfo=none).isoformat(' ', 'microseconds')) %}
{% endmacro %}
