P = dict(size=70, expo=0.7, margin=0.4, rate=0.06, srate=0.01, rrate=0.03, fs=1, vr=0, st=4, step=1.0,
 keep=0.85, gain=1.0, bias=0.0, n=4000, c0=0.3, ghost=0.95, pull=0.3, spull=0.01, sback=0.02, aback=0.03, ctol=10, ltol=0.5, stiff=3.0,
 own_car=2.0, own_shape=0.3, own_z=0.5, own_fit=1.5, lostarea=0.08, tol=0.3, vel=0.7, scost=0.01, cap=22, far=8, sz=4.0, sa=0.5, fit=12.0,
 accept=0.15, accept2=0.2, better=0.35, doubt=0.15, crowded=1.4, decoy=0.8, linkw=0.1, skip=2, skipres=12.0, gv=0.08, balance=0.6, own_slow=0.0, own_sm=0, swapw=0.3, swap=1.5, touch=1.5, merged=0.3, fresh=0.5, big=3.0, zoomq=1.0, every=1, con=1, rem=0.35, reg=0.0, lf=0.7, shrunk=0.65, down=0.003, hint=0.12, light=0.8, tint=0.01, steal=0.08, decoy2=1.0, minl=0, small=6000, link=0.0, recover=1, least=0)
W = [{"car": -0.51, "out": -0.45, "ins": 0.88, "mll": 0.14, "pll": 0.37, "still": 0.39, "far": 0.42, "one": 0.13, "slow": 0.35, "look": 0.13, "ghost": -0.43, "kin": -0.36, "sout": -0.11, "shape": 1.33, "fit": 1.87, "shin": 0.6, "small": 0.43}, {"one": 0.34, "z": 0.53, "b1u": 1.21, "b2": 0.16, "g": 0.47}]
HOOK = []
