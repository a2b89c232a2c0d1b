checks for main.contas_a_receber:
  - row_count > 0
  - min(valor_em_aberto) > 0:
      name: Every open amount is positive
      attributes: {owner: Financeiro, dimension: validez}
  - change percent for sum(valor_em_aberto) between -50 and 100:
      name: The open total moves as usual
