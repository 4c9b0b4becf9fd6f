P = dict(size=70, expo=0.6, margin=0.45, chroma=2.5, sig=14, ssig=14, rate=0.06, srate=0.01, rrate=0.03, fs=1, vr=3, st=3, step=1.0,
 keep=0.85, gain=1.0, bias=0.0, n=4000, c0=0.3, ghost=0.95, pull=0.5, spull=0.05, sback=0.02, aback=0.03, ctol=10, ltol=0.5, stiff=3.0,
 own_car=1.0, own_shape=1.0, own_z=0.5, lostarea=0.08, tol=0.3, vel=0.7, scost=0.01, cap=50, far=8, find=0.55, coast=6, rivals=0.3, geo=1.0, verify=0.0,sz=4.0,sa=0.5,flows=1.0,flowa=1.0)
HOOK = []
W = [{"one": 0.59, "car": -0.18, "out": -0.2, "ins": 0.16, "slow": 0.36, "look": 0.14, "mll": 0.17, "pll": 0.3, "still": 0.54, "far": 0.39, "ghost": -0.94, "kin": -0.22, "sout": -0.42, "shape": 2.93, "big": -0.2, "small": 0.75}, {"one": 0.06, "z": 0.48, "b1u": 0.69, "b2": 0.12, "g": 0.46}]
