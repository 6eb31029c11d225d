{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {template: {spec: {requirements: []}},
  disruption: {consolidateAfter: 1m, consolidationPolicy: Balanced,
    budgets: [{nodes: 10%, reasons: [Empty], schedule: '0 9 * * mon', duration: 8h}]}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 50%, selector: {}},
  status: {disruptionsAllowed: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: c, annotations: {karpenter.sh/do-not-disrupt: 2h}},
  spec: {containers: [{}]}, status: {startTime: '2026-01-01T00:00:00Z'}}
