"""From contracts to a dbt project and its SodaCL. Needs no warehouse."""
